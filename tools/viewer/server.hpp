#pragma once

// The HTTP side of the viewer: who may ask, and how much.

#include "viewer/messages.hpp"

#include <functional>
#include <memory>
#include <thread>

namespace shoal::harness {

class PageServer {
public:
    /// Any number of the server's threads call it at once, and only for requests that have the secret.
    using Answer = std::function<Reply(const ApiRequest&)>;

    /// Takes the port on loopback, or with 0 a free one. Throws if it can't.
    explicit PageServer(std::uint16_t port);
    PageServer(const PageServer&) = delete;
    PageServer& operator=(const PageServer&) = delete;
    /// It waits for calls of `answer`, and for no client.
    ~PageServer();

    void start(Answer answer);
    /// The secret comes after "#", so a browser keeps it out of its requests' addresses.
    [[nodiscard]] std::string address() const;

private:
    class Http;

    std::string secret_;
    std::unique_ptr<Http> http_;
    int port_ = 0;
    std::thread listener_;
};

} // namespace shoal::harness
