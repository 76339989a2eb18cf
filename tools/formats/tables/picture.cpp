#include "formats/tables/picture.hpp"

#include "formats/tables/grid_bands.hpp"
#include "formats/text/text.hpp"

#include <png.h>

#include <cmath>
#include <numbers>

namespace shoal::harness {
namespace {

constexpr int picture_side = 800;
constexpr Colour background{0.04F, 0.05F, 0.09F};

/// The square that the picture shows.
struct Window {
    std::array<double, 2> centre;
    double side;
    std::size_t bodies;
    double total_size;
};

/// One field of a grid, averaged over its depth.
class Ground {
public:
    Ground(const GridBands& grid, const FlatField& field, const View& view)
        : low{grid.image().origin[0], grid.image().origin[1]}, cells{grid.image().cells[0], grid.image().cells[1]},
          spacing(grid.image().spacing), colours_(view.ground_colours), sums_(grid, field) {}

    [[nodiscard]] Colour at(double x, double y) const {
        const double column = std::floor((x - low[0]) / spacing);
        const double line = std::floor((y - low[1]) / spacing);
        Colour colour = background;
        if (column >= 0 && line >= 0 && column < static_cast<double>(cells[0]) &&
            line < static_cast<double>(cells[1])) {
            const float share = sums_.share_at(static_cast<std::size_t>(column), static_cast<std::size_t>(line));
            std::ranges::transform(colours_[0], colours_[1], colour.begin(),
                                   [=](float a, float b) { return std::lerp(a, b, share); });
        }
        return colour;
    }

    std::array<double, 2> low;
    std::array<std::size_t, 2> cells;
    double spacing;

private:
    std::array<Colour, 2> colours_;
    DepthSums sums_;
};

/// Which grid, and which of its fields.
std::optional<std::pair<std::size_t, FlatField>> find_ground(const std::vector<GridImage>& grids, const View& view) {
    std::vector<std::string> names;
    for (std::size_t nth = 0; nth < grids.size(); ++nth) {
        for (const FlatField& field : grids[nth].values.layout.fields) {
            if (may_be_ground(view, grids[nth].name_of(field), field.path)) {
                return std::pair(nth, field);
            }
            names.push_back(grids[nth].name_of(field));
        }
    }
    if (!view.ground.empty()) {
        throw Error("in the view, " + excerpt(view.ground) + " is no field of a grid" + suggestion(view.ground, names));
    }
    return std::nullopt;
}

std::optional<Ground> ground_of(const Table& table, const View& view) {
    const std::vector<GridImage> grids = grid_images(table.world());
    const std::optional<std::pair<std::size_t, FlatField>> found = find_ground(grids, view);
    return found ? std::optional(Ground({table, grids[found->first], found->first}, found->second, view))
                 : std::nullopt;
}

void each_shown(Scene& scene, const std::invocable<const Body&> auto& visit) {
    for (const Chunk& chunk : scene.table().chunks()) {
        for (const Body& body : scene.bodies(chunk)) {
            if (body.size > 0) {
                visit(body);
            }
        }
    }
}

Window window_on(Scene& scene, const std::optional<Ground>& ground) {
    const Point& box = scene.box();
    constexpr double far = std::numeric_limits<double>::max() / 4;
    std::array<double, 2> low{far, far};
    std::array<double, 2> high{-far, -far};
    for (std::size_t axis = 0; ground && axis < low.size(); ++axis) {
        low[axis] = ground->low[axis];
        high[axis] = low[axis] + (ground->spacing * static_cast<double>(ground->cells[axis]));
    }
    Window window{};
    each_shown(scene, [&](const Body& body) {
        ++window.bodies;
        window.total_size += body.size;
        for (std::size_t axis = 0; axis < low.size(); ++axis) {
            if (const double x = body.position[axis]; std::abs(x) < far) {
                low[axis] = std::min(low[axis], x);
                high[axis] = std::max(high[axis], x);
            }
        }
    });
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
        window.centre[axis] = box[axis] != 0 ? box[axis] / 2 : (low[axis] + high[axis]) / 2;
        window.side = std::max(window.side, box[axis] != 0 ? box[axis] : 1.04 * (high[axis] - low[axis]));
    }
    window.side = window.side > 0 ? window.side : 1;
    return window;
}

/// Each pixel has the mean colour of the discs on it, and is the brighter the more of them there are. Large discs weigh
/// far more in the mean, or the many small ones around them would drown them.
class Canvas {
public:
    void add_disc(double x, double y, double radius, const Colour& colour) {
        if (std::isnan(x + y) || std::max(std::abs(x), std::abs(y)) >= 2 * picture_side) {
            return;
        }
        const auto first = [radius](double centre) { return std::max(0, static_cast<int>(centre - radius - 0.5)); };
        const auto last = [radius](double centre) {
            return std::min(picture_side - 1, static_cast<int>(std::lround(centre + radius)));
        };
        const auto weight = static_cast<float>(std::pow(radius, 4));
        for (int row = first(y); row <= last(y); ++row) {
            for (int column = first(x); column <= last(x); ++column) {
                const double across = column + 0.5 - x;
                const double down = row + 0.5 - y;
                const auto cover = static_cast<float>(
                    std::clamp(radius + 0.5 - std::sqrt((across * across) + (down * down)), 0.0, 1.0));
                Pixel& pixel = pixels_[(row * picture_side) + column];
                pixel.cover += cover;
                pixel.weight += cover * weight;
                std::ranges::transform(pixel.sum, colour, pixel.sum.begin(),
                                       [=](float sum, float part) { return sum + (cover * weight * part); });
            }
        }
    }

    /// `behind(column, row)` is the colour where there is no disc.
    [[nodiscard]] std::vector<png_byte> rgb(const std::invocable<int, int> auto& behind) const {
        double cover = 0;
        double covered = 1e-9;
        for (const Pixel& pixel : pixels_) {
            cover += pixel.cover;
            covered += pixel.cover > 0 ? 1 : 0;
        }
        const double exposure = 1.5 / std::max(0.5, cover / covered);
        std::vector<png_byte> bytes;
        for (int index = 0; const Pixel& pixel : pixels_) {
            const Colour ground = behind(index % picture_side, index / picture_side);
            ++index;
            const double opacity = 1 - std::exp(-exposure * pixel.cover);
            for (std::size_t part = 0; part < background.size(); ++part) {
                const double mean = pixel.weight > 0 ? pixel.sum[part] / pixel.weight : 0;
                bytes.push_back(
                    static_cast<png_byte>(255 * std::clamp(std::lerp(double{ground[part]}, mean, opacity), 0.0, 1.0)));
            }
        }
        return bytes;
    }

private:
    struct Pixel {
        Colour sum;
        float cover;
        float weight;
    };

    std::vector<Pixel> pixels_ = std::vector<Pixel>(std::size_t{picture_side} * picture_side);
};

std::string encode_png(const std::vector<png_byte>& rgb) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = image.height = picture_side;
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = 2 * rgb.size();
    std::string bytes(size, ' ');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, rgb.data(), 0, nullptr) == 0) {
        throw Error(std::string("can't make the picture: ") + image.message);
    }
    bytes.resize(size);
    return bytes;
}

} // namespace

bool may_be_ground(const View& view, std::string_view name, std::string_view path) noexcept {
    return view.ground.empty() || view.ground == name || view.ground == path;
}

void check_ground(const World& world, const View& view) {
    if (!view.ground.empty()) {
        static_cast<void>(find_ground(grid_images(world), view));
    }
}

std::string draw_png(Scene& scene) {
    scene.paint();
    const std::optional<Ground> ground = ground_of(scene.table(), scene.view());
    const Window window = window_on(scene, ground);
    const double scale = picture_side / window.side;
    const auto bodies = static_cast<double>(window.bodies + 1);
    // So that the discs would cover about a quarter of the picture. A field's sizes count beside their mean.
    const double radius = std::clamp(picture_side / std::sqrt(4 * std::numbers::pi * bodies), 0.5, 6.0) *
                          (scene.view().size.empty() ? 1 : bodies / window.total_size);
    Canvas canvas;
    each_shown(scene, [&](const Body& body) {
        canvas.add_disc((picture_side / 2.0) + (scale * (body.position[0] - window.centre[0])),
                        (picture_side / 2.0) - (scale * (body.position[1] - window.centre[1])),
                        std::min(radius * body.size, picture_side / 8.0), body.colour);
    });
    const auto ground_at = [&](int column, int row) {
        const double x = window.centre[0] + ((column + 0.5 - (picture_side / 2.0)) / scale);
        const double y = window.centre[1] - ((row + 0.5 - (picture_side / 2.0)) / scale);
        return ground ? ground->at(x, y) : background;
    };
    return encode_png(canvas.rgb(ground_at));
}

} // namespace shoal::harness
