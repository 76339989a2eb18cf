#pragma once

// What passes between the HTTP server and the rest of the viewer.

#include <nlohmann/json.hpp>

#include <map>
#include <string>

namespace shoal::harness {

using ViewerJson = nlohmann::ordered_json;

/// A model's texts need not be valid UTF-8.
[[nodiscard]] inline std::string text_of(const ViewerJson& json) {
    return json.dump(-1, ' ', false, ViewerJson::error_handler_t::replace);
}

struct Reply {
    static constexpr int ok = 200;
    static constexpr int bad_request = 400;
    static constexpr int unauthorized = 401;
    static constexpr int forbidden = 403;
    static constexpr int not_found = 404;
    static constexpr int gone = 410;
    static constexpr int too_large = 413;
    /// The run has had no time for it, and the page asks again.
    static constexpr int busy = 503;

    [[nodiscard]] static Reply of(const ViewerJson& json) { return {ok, text_of(json)}; }
    [[nodiscard]] static Reply refusal(int status, const std::string& cause) {
        return {status, text_of({{"error", cause}})};
    }

    int status = ok;
    std::string body;
    const char* type = "application/json";
};

struct ApiRequest {
    /// These throw if the parameter is there and is no such number.
    [[nodiscard]] double real(const std::string& name, double otherwise) const;
    [[nodiscard]] std::uint64_t count(const std::string& name, std::uint64_t otherwise = 0) const;
    [[nodiscard]] std::string text(const std::string& name) const;

    /// As in "GET /api/frame".
    std::string route;
    std::map<std::string, std::string> parameters;
};

} // namespace shoal::harness
