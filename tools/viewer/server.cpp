#include "viewer/server.hpp"

#include "formats/text/text.hpp"
#include "viewer/page.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <csignal>
#include <poll.h>
#include <random>
#include <system_error>

namespace shoal::harness {
namespace {

/// Of a request's line and headers together. No request has a body.
constexpr std::size_t longest_request = std::size_t{32} * 1024;
constexpr std::chrono::seconds time_to_ask{3};
constexpr std::chrono::seconds time_to_take_reply{60};
constexpr std::size_t server_threads = 24;

std::string random_token() {
    std::random_device device("/dev/urandom");
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

/// Its time doesn't tell how much of a guess was right.
bool is_same_secret(std::string_view given, std::string_view secret) noexcept {
    unsigned differences = given.size() == secret.size() ? 0 : 1;
    for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i) {
        differences |= static_cast<unsigned char>(given[i] ^ secret[i]);
    }
    return differences == 0;
}

/// Any port will do, since a tunnel's near end may have another.
bool names_loopback(const std::string& host) {
    const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
    return contains(std::to_array<std::string_view>({"127.0.0.1", "localhost", "[::1]"}),
                    lowercase(host.substr(0, colon))) &&
           (colon == std::string::npos || parse_count(host.substr(colon + 1)));
}

std::optional<Reply> refusal_of(const httplib::Request& request, const std::string& secret) {
    const std::string host = request.get_header_value("Host");
    if (request.get_header_value_count("Host") != 1 || !names_loopback(host)) {
        return Reply::refusal(Reply::forbidden, "the Host is not localhost or 127.0.0.1: use an SSH tunnel");
    }
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
        return Reply::refusal(Reply::forbidden, "the request comes from another Origin");
    }
    if (request.has_header("Transfer-Encoding") ||
        (request.has_header("Content-Length") && request.get_header_value("Content-Length") != "0")) {
        return Reply::refusal(Reply::too_large, "no request may have a body");
    }
    if (request.path != "/" && !is_same_secret(request.get_header_value("Authorization"), "Bearer " + secret)) {
        return Reply::refusal(Reply::unauthorized,
                              "the secret is missing or wrong: open the address that the run printed");
    }
    return std::nullopt;
}

Reply page_for(httplib::Response& response) {
    const std::string nonce = random_token();
    response.set_header(
        "Content-Security-Policy",
        fmt::format("default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
                    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
                    nonce));
    std::string page(viewer_page());
    for (std::size_t at = 0; (at = page.find(nonce_mark, at)) != std::string::npos;) {
        page.replace(at, nonce_mark.size(), nonce);
    }
    return {Reply::ok, std::move(page), "text/html; charset=utf-8"};
}

} // namespace

/// httplib puts no bound on a request's size or time, and waits for its clients when it stops. So this moves the bytes,
/// one request to a connection, and httplib works on them in memory.
class PageServer::Http final : public httplib::Server {
public:
    /// httplib's queue of 5 would make a browser's connections wait a second each time that it overflowed.
    void lengthen_backlog() const noexcept { static_cast<void>(::listen(svr_sock_, SOMAXCONN)); }

    std::atomic<bool> is_stopping = false;
    std::atomic<bool> has_stopped = false;

private:
    using Clock = std::chrono::steady_clock;

    bool process_and_close_socket(socket_t socket) override {
        std::string request;
        if (receive(socket, request)) {
            transmit(socket, reply_to(*this, request));
        } else if (request.size() > longest_request) {
            transmit(socket, fmt::format("HTTP/1.1 413 Payload Too Large\r\nConnection: close\r\n\r\n"
                                         "a request may have {} bytes at most\n",
                                         longest_request));
        }
        shutdown(socket, SHUT_WR); // With unread bytes, `close` alone could discard the reply.
        close(socket);
        return true;
    }

    /// It is a template because httplib 0.18 gave `process_request` the addresses as further parameters.
    template <std::same_as<Http> Self>
    static std::string reply_to(Self& self, const std::string& request) {
        httplib::detail::BufferStream stream;
        stream.write(request.data(), request.size());
        bool is_closed = false;
        // Replies go whole, and compressing them would take a core from the run.
        const auto simplify = [](httplib::Request& parsed) {
            parsed.ranges.clear();
            parsed.headers.erase("Accept-Encoding");
        };
        if constexpr (requires { self.process_request(stream, true, is_closed, simplify); }) {
            self.process_request(stream, true, is_closed, simplify);
        } else {
            self.process_request(stream, "", 0, "", 0, true, is_closed, simplify);
        }
        return stream.get_buffer().substr(request.size());
    }

    [[nodiscard]] bool await(socket_t socket, short event, Clock::time_point deadline) const {
        constexpr int milliseconds = 20;
        pollfd polled{socket, event, 0};
        while (Clock::now() < deadline) {
            if (poll(&polled, 1, milliseconds) > 0) {
                return true;
            }
            if (is_stopping) {
                break;
            }
        }
        return false;
    }

    bool receive(socket_t socket, std::string& request) const {
        const Clock::time_point deadline = Clock::now() + time_to_ask;
        std::array<char, 4096> piece{};
        while (request.find("\r\n\r\n") == std::string::npos) {
            const ssize_t count = !is_stopping && await(socket, POLLIN, deadline)
                                      ? recv(socket, piece.data(), piece.size(), MSG_DONTWAIT)
                                      : 0;
            if (count <= 0 || request.append(piece.data(), count).size() > longest_request) {
                return false;
            }
        }
        return true;
    }

    void transmit(socket_t socket, std::string_view rest) const {
        const Clock::time_point deadline = Clock::now() + time_to_take_reply;
        while (!rest.empty() && await(socket, POLLOUT, deadline)) {
            const ssize_t count = ::send(socket, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            rest.remove_prefix(count > 0 ? count : rest.size());
        }
    }
};

PageServer::PageServer(std::uint16_t port) : secret_(random_token()) {
    // httplib's constructor makes the whole process ignore SIGPIPE, which is for the host to decide.
    struct sigaction on_broken_pipe{};
    sigaction(SIGPIPE, nullptr, &on_broken_pipe);
    http_ = std::make_unique<Http>();
    sigaction(SIGPIPE, &on_broken_pipe, nullptr);

    // Its default is SO_REUSEPORT, with which two runs would share a port in silence.
    http_->set_socket_options([](socket_t socket) {
        const int on = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    http_->set_tcp_nodelay(true);
    http_->new_task_queue = [] { return new httplib::ThreadPool(server_threads); };
    const std::string loopback = "127.0.0.1";
    port_ = port == 0 ? http_->bind_to_any_port(loopback) : port;
    if (port == 0 ? port_ <= 0 : !http_->bind_to_port(loopback, port)) {
        const std::string cause = std::generic_category().message(errno);
        throw Error(fmt::format("can't serve on port {}: {}. Choose another, or 0 for any that is free", port, cause));
    }
    http_->lengthen_backlog();
}

void PageServer::start(Answer answer) {
    http_->set_default_headers(
        {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}, {"Referrer-Policy", "no-referrer"}});
    http_->set_pre_routing_handler([this, answer = std::move(answer)](const httplib::Request& request,
                                                                      httplib::Response& response) {
        std::optional<Reply> reply = refusal_of(request, secret_);
        if (!reply) {
            reply = request.path == "/"
                        ? page_for(response)
                        : answer({request.method + ' ' + request.path, {request.params.begin(), request.params.end()}});
        }
        response.status = reply->status;
        response.set_header("Content-Type", reply->type);
        response.body = std::move(reply->body);
        return httplib::Server::HandlerResponse::Handled;
    });
    listener_ = std::thread([this] {
        sigset_t signals;
        sigfillset(&signals);
        pthread_sigmask(SIG_BLOCK, &signals, nullptr); // The host's own threads get them.
        http_->listen_after_bind();
        http_->has_stopped = true;
    });
}

PageServer::~PageServer() {
    if (!listener_.joinable()) {
        start([](const ApiRequest&) { return Reply::refusal(Reply::gone, "the run has ended"); });
    }
    // `stop` is the only way to give the port back, and it does nothing until the server is listening.
    while (!http_->is_running() && !http_->has_stopped) {
        std::this_thread::yield();
    }
    http_->is_stopping = true;
    http_->stop();
    listener_.join();
}

std::string PageServer::address() const { return fmt::format("http://127.0.0.1:{}/#{}", port_, secret_); }

} // namespace shoal::harness
