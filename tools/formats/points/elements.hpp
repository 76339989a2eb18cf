#pragma once

#include "formats/text/text.hpp"

namespace shoal::harness {

/// By atomic number. X, at 0, is the usual symbol for a site that is no element.
inline const std::vector<std::string_view>& element_symbols() {
    static const std::vector<std::string_view> symbols =
        split("X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr "
              "Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb "
              "Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf "
              "Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og");
    return symbols;
}

} // namespace shoal::harness
