#include "support/catch.hpp"

#include <oneapi/tbb/global_control.h>

void check_refused(const std::function<void()>& action, std::initializer_list<std::string_view> parts) {
    try {
        action();
        FAIL_CHECK("nothing was thrown");
    } catch (const shoal::Error& error) {
        const std::string message = error.what();
        for (const std::string_view part : parts) {
            INFO("the message was: " << message << "\nit should hold: " << part);
            CHECK(message.find(part) != std::string::npos);
        }
    }
}

namespace {

// So that a test that asks for seven threads gets them on any machine.
const tbb::global_control thread_limit(tbb::global_control::max_allowed_parallelism, 8);

} // namespace
