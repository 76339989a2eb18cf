#include "command/picture.hpp"

#include <png.h>

#include <cmath>
#include <numbers>

namespace shoal::command {
namespace {

constexpr int picture_side = 800;
constexpr scenarios::Colour background{0.04F, 0.05F, 0.09F};

/// The square that the picture shows.
struct Window {
    std::array<double, 2> centre;
    double side;
    std::size_t bodies;
};

Window window_on(const scenarios::View& view, const World& world) {
    const std::array<double, 3> box = view.box(world);
    constexpr double far = std::numeric_limits<double>::max() / 4;
    std::array<double, 2> low{far, far};
    std::array<double, 2> high{-far, -far};
    Window window{};
    view.each_body(world, [&](const scenarios::Body& body) {
        ++window.bodies;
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
    void add_disc(double x, double y, double radius, const scenarios::Colour& colour) {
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
            const scenarios::Colour ground = behind(index % picture_side, index / picture_side);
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
        scenarios::Colour sum;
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

std::array<double, 3> in_box(std::array<double, 3> position, const std::array<double, 3>& box) {
    std::ranges::transform(position, box, position.begin(),
                           [](double x, double side) { return side != 0 ? x - (side * std::floor(x / side)) : x; });
    return position;
}

std::string draw_png(const scenarios::View& view, const World& world) {
    const Window window = window_on(view, world);
    const std::array<double, 3> box = view.box(world);
    const double scale = picture_side / window.side;
    // So that the discs would cover about a quarter of the picture.
    const double radius =
        std::clamp(picture_side / std::sqrt(4 * std::numbers::pi * static_cast<double>(window.bodies + 1)), 0.5, 6.0);
    Canvas canvas;
    view.each_body(world, [&](const scenarios::Body& body) {
        const std::array<double, 3> at = in_box(body.position, box);
        canvas.add_disc((picture_side / 2.0) + (scale * (at[0] - window.centre[0])),
                        (picture_side / 2.0) - (scale * (at[1] - window.centre[1])), radius * body.size, body.colour);
    });
    const auto ground_at = [&](int column, int row) {
        const double x = window.centre[0] + ((column + 0.5 - (picture_side / 2.0)) / scale);
        const double y = window.centre[1] - ((row + 0.5 - (picture_side / 2.0)) / scale);
        return view.ground != nullptr ? view.ground(world, x, y).value_or(background) : background;
    };
    return encode_png(canvas.rgb(ground_at));
}

} // namespace shoal::command
