#include <shoal/mpi.hpp>

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal {
namespace detail {
namespace {

/// MPI counts in `int`, so a message goes in blocks of this size, and can have 128 GiB. Its last bytes give its size.
constexpr std::size_t block_size = 64;

/// A rank that has left a round may send for the next to one that has not, so rounds take turns with the first two.
constexpr int tag_of_neighbors = 2;

class MpiTransport final : public Transport {
public:
    explicit MpiTransport(MPI_Comm communicator) {
        MPI_Comm_dup(communicator, &communicator_);
        MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_rank(communicator_, &rank_);
        MPI_Comm_size(communicator_, &size_);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        MPI_Comm_size(machine, &ranks_on_machine_);
        MPI_Comm_free(&machine);
        MPI_Type_contiguous(block_size, MPI_BYTE, &block_);
        MPI_Type_commit(&block_);
    }

    ~MpiTransport() override {
        int has_ended = 0;
        MPI_Finalized(&has_ended);
        if (has_ended == 0) {
            MPI_Type_free(&block_);
            MPI_Comm_free(&communicator_);
        }
    }

    [[nodiscard]] std::uint32_t rank() const noexcept override { return rank_; }
    [[nodiscard]] std::uint32_t size() const noexcept override { return size_; }
    [[nodiscard]] std::uint32_t ranks_on_machine() const noexcept override { return ranks_on_machine_; }

    // This is the non-blocking consensus of Hoefler, Siebert and Lumsdaine: a rank joins the reduction once all that it
    // has sent has been taken, so when that ends nothing is on its way. No rank needs a word for every other.
    [[nodiscard]] std::vector<Parcel> exchange(std::vector<Parcel> parcels, Maxima& maxima) override {
        const int tag = round_ ^= 1;
        start_sending(std::move(parcels), tag, MPI_Issend);
        MPI_Request reduction = MPI_REQUEST_NULL;
        for (int are_sent = 0, has_ended = 0; has_ended == 0;) {
            while (start_receiving(MPI_ANY_SOURCE, tag)) {
            }
            if (are_sent != 0) {
                MPI_Test(&reduction, &has_ended, MPI_STATUS_IGNORE);
                continue;
            }
            MPI_Testall(static_cast<int>(sends_.size()), sends_.data(), &are_sent, MPI_STATUSES_IGNORE);
            if (are_sent != 0) {
                MPI_Iallreduce(MPI_IN_PLACE, maxima.data(), static_cast<int>(maxima.size()), MPI_DOUBLE, MPI_MAX,
                               communicator_, &reduction);
            }
        }
        return finish(); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the reduction has ended in MPI_Test.
    }

    void post(std::vector<Parcel> parcels) override {
        std::ranges::transform(parcels, std::back_inserter(awaited_), &Parcel::rank);
        start_sending(std::move(parcels), tag_of_neighbors, MPI_Isend);
    }

    void poll() override {
        std::erase_if(awaited_,
                      [this](std::uint32_t rank) { return start_receiving(static_cast<int>(rank), tag_of_neighbors); });
        int are_done = 0;
        MPI_Testall(static_cast<int>(receives_.size()), receives_.data(), &are_done, MPI_STATUSES_IGNORE);
    }

    [[nodiscard]] std::vector<Parcel> collect() override {
        while (!awaited_.empty()) {
            poll();
        }
        return finish();
    }

private:
    void start_sending(std::vector<Parcel> parcels, int tag, decltype(&MPI_Isend) send) {
        outgoing_ = std::move(parcels);
        for (auto& [rank, bytes] : outgoing_) {
            const std::uint64_t size = bytes.size();
            const std::uint64_t blocks = (size + sizeof(size) + block_size - 1) / block_size;
            if (blocks > INT32_MAX) {
                throw Error("one rank has over 128 GiB for another at once, which is the limit: use more ranks");
            }
            const std::size_t padding = (blocks * block_size) - size - sizeof(size);
            std::fill_n(extend(bytes, padding), padding, std::byte{});
            put(bytes, size);
        }
        for (const auto& [rank, bytes] : outgoing_) {
            send(bytes.data(), static_cast<int>(bytes.size() / block_size), block_, static_cast<int>(rank), tag,
                 communicator_, &sends_.emplace_back());
        }
    }

    /// Returns whether a message was there.
    bool start_receiving(int source, int tag) {
        int is_there = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status{};
        MPI_Improbe(source, tag, communicator_, &is_there, &message, &status);
        if (is_there != 0) {
            int blocks = 0;
            MPI_Get_count(&status, block_, &blocks);
            incoming_.push_back({static_cast<std::uint32_t>(status.MPI_SOURCE), Bytes(blocks * block_size)});
            MPI_Imrecv(incoming_.back().bytes.data(), blocks, block_, &message, &receives_.emplace_back());
        }
        return is_there != 0;
    }

    std::vector<Parcel> finish() {
        for (std::vector<MPI_Request>* requests : {&receives_, &sends_}) {
            MPI_Waitall(static_cast<int>(requests->size()), requests->data(), MPI_STATUSES_IGNORE);
            requests->clear();
        }
        outgoing_.clear();
        for (auto& [rank, bytes] : incoming_) {
            bytes.resize(unpacked<std::uint64_t>(std::span(bytes).last(sizeof(std::uint64_t))));
        }
        return std::exchange(incoming_, {});
    }

    MPI_Comm communicator_ = MPI_COMM_NULL;
    MPI_Datatype block_ = MPI_DATATYPE_NULL;
    int rank_ = 0;
    int size_ = 1;
    int ranks_on_machine_ = 1;
    int round_ = 0;

    std::vector<Parcel> outgoing_;
    std::vector<Parcel> incoming_;
    std::vector<MPI_Request> sends_;
    std::vector<MPI_Request> receives_;
    /// The neighbours whose parcels have not begun to arrive.
    std::vector<std::uint32_t> awaited_;
};

/// Starts MPI for a harness program, unless its host has, and then ends it with the process.
class Session {
public:
    Session() {
        MPI_Initialized(&was_started_);
        if (int provided = 0; was_started_ == 0) {
            MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        }
    }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() {
        if (was_started_ == 0) {
            MPI_Finalize();
        }
    }

private:
    int was_started_ = 0;
};

} // namespace
} // namespace detail

Ranks mpi_ranks(MPI_Comm communicator) {
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (is_started == 0 || communicator == MPI_COMM_NULL) {
        throw Error("mpi_ranks needs MPI to have been started, and a communicator that this process is in");
    }
    return Ranks(std::make_shared<detail::MpiTransport>(communicator));
}

} // namespace shoal

/// The harness refers to it weakly, and so needs no MPI unless this library is linked too.
extern "C" void shoal_detail_join_job(shoal::Ranks* ranks) { // NOLINT(misc-use-internal-linkage)
    static const shoal::detail::Session session;
    *ranks = shoal::mpi_ranks(MPI_COMM_WORLD);
}
