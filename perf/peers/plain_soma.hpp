#pragma once

// One kind of the cells of `soma`, and its substance, in plain C++.

#include "scenarios/soma.hpp"

namespace shoal::bench {

class PlainSoma {
public:
    template <class Kind>
    PlainSoma(const World& world, Kind /*kind*/)
        : side_(static_cast<int>(world.resource<scenarios::soma::Medium<Kind>>().options().cells[0])), line_(side_ + 2),
          plane_(line_ * line_), now_(static_cast<std::size_t>(plane_) * line_), next_(now_) {
        world.each([this](const scenarios::soma::Position& p, With<Kind>) {
            x.push_back(p.x);
            y.push_back(p.y);
            z.push_back(p.z);
        });
    }

    void step() {
        climb(x.data(), y.data(), z.data(), now_.data());
        for (std::size_t i = 0; i < x.size(); ++i) {
            now_[cell_at(x[i], y[i], z[i])] += scenarios::soma::secretion;
        }
        mirror_walls();
        diffuse(now_.data(), next_.data());
        std::swap(now_, next_);
        mirror_walls();
    }

    std::vector<float> x, y, z;

private:
    [[nodiscard]] int cell_at(float across, float up, float deep) const {
        return static_cast<int>(across) + (line_ * static_cast<int>(up)) + (plane_ * static_cast<int>(deep)) + 1 +
               line_ + plane_;
    }

    void mirror_walls() {
        float* const c = now_.data();
        for (int plane = plane_; plane <= side_ * plane_; plane += plane_) {
            for (int line = plane + line_; line <= plane + (side_ * line_); line += line_) {
                c[line] = c[line + 1];
                c[line + side_ + 1] = c[line + side_];
            }
            std::copy_n(c + plane + line_, line_, c + plane);
            std::copy_n(c + plane + plane_ - line_ - line_, line_, c + plane + plane_ - line_);
        }
        std::copy_n(c + plane_, plane_, c);
        std::copy_n(c + now_.size() - plane_ - plane_, plane_, c + now_.size() - plane_);
    }

    [[gnu::noinline]] void diffuse(const float* __restrict c, float* __restrict next) const {
        const auto keep = static_cast<float>(std::exp(-double{scenarios::soma::decay}));
        const std::ptrdiff_t line = line_;
        const std::ptrdiff_t plane = plane_;
        for (std::ptrdiff_t deep = 1; deep <= side_; ++deep) {
            for (std::ptrdiff_t up = 1; up <= side_; ++up) {
                const std::ptrdiff_t first = (deep * plane) + (up * line) + 1;
                for (std::ptrdiff_t i = first; i < first + side_; ++i) {
                    const float around =
                        (c[i - 1] + c[i + 1]) + (c[i - line] + c[i + line]) + (c[i - plane] + c[i + plane]);
                    next[i] = keep * (c[i] + (scenarios::soma::diffusion * (around - (6 * c[i]))));
                }
            }
        }
    }

    [[gnu::noinline]] void climb(float* __restrict xs, float* __restrict ys, float* __restrict zs,
                                 const float* __restrict c) const {
        using scenarios::soma::radius;
        const float far = static_cast<float>(side_) - radius;
        for (std::size_t i = 0, count = x.size(); i < count; ++i) {
            const int cell = cell_at(xs[i], ys[i], zs[i]);
            const float dx = (c[cell + 1] - c[cell - 1]) * 0.5F;
            const float dy = (c[cell + line_] - c[cell - line_]) * 0.5F;
            const float dz = (c[cell + plane_] - c[cell - plane_]) * 0.5F;
            const float pace = scenarios::soma::speed / std::sqrt((dx * dx) + (dy * dy) + (dz * dz) + 1e-12F);
            const auto moved = [=](float from, float slope) {
                const float to = from + (pace * slope);
                const float inside = to > radius ? to : radius;
                return inside < far ? inside : far;
            };
            xs[i] = moved(xs[i], dx);
            ys[i] = moved(ys[i], dy);
            zs[i] = moved(zs[i], dz);
        }
    }

    int side_;
    int line_;
    int plane_;
    std::vector<float> now_;
    std::vector<float> next_;
};

} // namespace shoal::bench
