#include "command/xyz_input.hpp"

#include "formats/points/particle_file.hpp"
#include "versions/imports.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <filesystem>

namespace shoal::harness::command {
namespace {

using scenarios::particles::Configuration;

/// Finds atoms that lie on top of each other. Ranks deal out small cells of space, and each keeps the atoms in or
/// beside its own.
class CoincidenceCheck {
public:
    explicit CoincidenceCheck(const Input& input) : input_(input) {}

    void add(const Configuration& batch) {
        box_ = batch.box;
        for (const auto& [p, velocity] : batch.atoms) {
            ++atoms_;
            if (input_.ranks() == 1 || touches_own_cell({p.x, p.y, p.z})) {
                kept_.points.push_back({p.x, p.y, p.z});
                numbers_.push_back(atoms_);
            }
        }
    }

    void finish() const {
        const PairLister refuse = [this](std::size_t first, std::span<const std::pair<std::size_t, double>> later) {
            if (!later.empty()) {
                throw Error(fmt::format("{}: atoms {} and {}, counting from 1, lie on top of each other, perhaps "
                                        "across the box's edge: remove one",
                                        input_.path(), numbers_[first], numbers_[later.front().first]));
            }
        };
        static_cast<void>(versions::search_pairs(kept_, SpatialOptions{.box = box_}, coincident, refuse));
    }

private:
    /// An atom that is listed on both faces of the box misses itself by a rounding error, so equality is not the test.
    static constexpr double coincident = 1e-3;

    /// Cells are about one unit wide, and lattices tend to miss their faces.
    [[nodiscard]] std::uint64_t cell_at(double x, std::size_t axis) const noexcept {
        constexpr double shift = 0.2137;
        double cell = x + shift;
        if (const double side = box_[axis]; side != 0) {
            const double turns = cell / side;
            cell = (turns - std::floor(turns)) * std::max(std::floor(side), 1.0);
        }
        return std::bit_cast<std::uint64_t>(std::floor(cell) + 0.0);
    }

    [[nodiscard]] bool touches_own_cell(const Vector3& point) const noexcept {
        for (unsigned corner = 0; corner < 8; ++corner) {
            std::uint64_t hash = 0;
            for (std::size_t axis = 0; axis < point.size(); ++axis) {
                const double step = ((corner >> axis) & 1U) != 0 ? 2 * coincident : -2 * coincident;
                hash = detail::mix_key(hash, cell_at(point[axis] + step, axis));
            }
            if (detail::scramble(hash) % input_.ranks() == input_.rank()) {
                return true;
            }
        }
        return false;
    }

    const Input& input_;
    Vector3 box_{};
    std::size_t atoms_ = 0;
    PointFile kept_;
    /// Of those points in the file, from 1.
    std::vector<std::size_t> numbers_;
};

} // namespace

void add_xyz_input(Model& model, Simd simd) {
    model.read_input = [simd, name = model.name](World& world, const Input& input, const NoteSink& note) {
        if (lowercase(std::filesystem::path(input.path()).filename().string()).find(".csv") != std::string::npos) {
            return false;
        }
        constexpr std::size_t atoms_per_batch = 8192;
        ParticleReader reader(input.lines(), input.path());
        CoincidenceCheck check(input);
        ParticleFile batch;
        const auto next = [&]() -> const Configuration* {
            if (reader.is_done()) {
                return nullptr;
            }
            batch = reader.next(atoms_per_batch);
            check.add(batch.configuration);
            reader.is_done() ? check.finish() : void();
            for (const std::string& remark : batch.notes) {
                note(fmt::format("{}: {}", input.path(), remark));
            }
            return &batch.configuration;
        };
        (name == "particles" ? versions::populate_doubles : versions::populate_floats).on(simd)(world, next);
        return true;
    };
}

} // namespace shoal::harness::command
