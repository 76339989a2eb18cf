#pragma once

#include "support/catch.hpp"

#include <shoal/query.hpp>

namespace harbour {

using namespace shoal;

struct Ship {};
struct Planet {};
struct Hostile {};
struct Label {
    std::string text;
};
struct Gold {
    int coins;
};
SHOAL_FIELDS(Gold, coins);
struct Fuel {
    float litres;
};
SHOAL_FIELDS(Fuel, litres);
struct DockedTo {
    int fee;
};
SHOAL_FIELDS(DockedTo, fee);

/// Argo and Beagle are at Mars, Calypso at the hostile Venus, and Dawn is in flight.
struct Harbour {
    Harbour() {
        world.relate(argo, mars, DockedTo{5});
        world.relate(beagle, mars, DockedTo{7});
        world.relate(calypso, venus, DockedTo{11});
    }

    [[nodiscard]] std::uint64_t count(std::string_view text) const {
        return QueryTerms::parse(text, world).query().on(world).count();
    }

    World world;
    Entity mars = world.spawn(Planet{}, Label{"Mars"}, Gold{100});
    Entity venus = world.spawn(Planet{}, Label{"Venus"}, Gold{200}, Hostile{});
    Entity argo = world.spawn(Ship{}, Label{"Argo"}, Gold{10}, Fuel{0.1F});
    Entity beagle = world.spawn(Ship{}, Label{"Beagle"}, Gold{20});
    Entity calypso = world.spawn(Ship{}, Label{"Calypso"}, Gold{30}, Fuel{3});
    Entity dawn = world.spawn(Ship{}, Label{"Dawn"}, Gold{40});
};

inline QueryTerms docked() { return QueryTerms().with<Ship>("s").related<DockedTo>("s", "p").with<Planet>("p"); }

} // namespace harbour
