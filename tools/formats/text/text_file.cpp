// From a path to UTF-8: libarchive unpacks, and ICU decodes. gzip goes through zlib, since libarchive doesn't test its
// checksum.

#include "formats/text/text.hpp"

#include <shoal/kernel/error.hpp>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

namespace shoal::harness {
namespace {

constexpr std::size_t block_size = 65'536;
/// Beyond this size, a file may unpack to no more than `most_expansion` times what has been read of it.
constexpr std::int64_t always_unpacked = 32 << 20;
constexpr std::int64_t most_expansion = 200;

class Unpacker {
public:
    explicit Unpacker(const std::string& path) : path_(path) {
        // Not all that libarchive has, since for some it would start another program.
        for (const auto support :
             {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
              archive_read_support_format_zip, archive_read_support_format_tar, archive_read_support_format_raw,
              archive_read_support_format_empty}) {
            support(archive_.get());
        }
        if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
            throw Error(path + " is a folder: name a file");
        }
        if (!file_) {
            throw Error("can't open " + path + ": " + std::generic_category().message(open_error_));
        }
        check(archive_read_open(archive_.get(), this, nullptr, read_input, nullptr));
    }

    bool next_file() {
        archive_entry* entry = nullptr;
        for (int status = 0; (status = archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
            // Here a warning is about the file's name. In its data, one is about a wrong checksum.
            check(status != ARCHIVE_WARN ? status : ARCHIVE_OK);
            // macOS adds a second file, of attributes, for each one that it packs.
            const char* const name = archive_entry_pathname(entry);
            if (archive_entry_filetype(entry) == AE_IFREG &&
                (name == nullptr || !std::filesystem::path(name).filename().string().starts_with("._"))) {
                return true;
            }
        }
        // An archive may end before the checksum of the gzip file around it.
        for (const void* rest = nullptr; check(read_input(archive_.get(), this, &rest)) != 0;) {
        }
        return false;
    }

    [[nodiscard]] bool is_empty() const { return archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY; }

    /// Empty at the end of the file.
    std::string_view next_block() {
        const la_ssize_t size = check(archive_read_data(archive_.get(), block_.data(), block_.size()));
        unpacked_ += size;
        // A pipe can't say how far it has been read.
        const std::int64_t offset = gzoffset(file_.get());
        if (unpacked_ > std::max(always_unpacked, most_expansion * (offset >= 0 ? offset : gztell(file_.get())))) {
            throw Error(fmt::format("{} unpacks to more than {} times its size, which is the limit beyond {} MiB: "
                                    "unpack it yourself if it is sound",
                                    path_, most_expansion, always_unpacked >> 20));
        }
        return {block_.data(), static_cast<std::size_t>(size)};
    }

private:
    static la_ssize_t read_input(archive* reader, void* unpacker, const void** block) {
        Unpacker& self = *static_cast<Unpacker*>(unpacker);
        *block = self.input_.data();
        const int size = gzread(self.file_.get(), self.input_.data(), block_size);
        int status = Z_OK;
        const char* const cause = gzerror(self.file_.get(), &status);
        if (status != Z_OK) {
            archive_set_error(reader, EIO, "%s", cause);
            return ARCHIVE_FATAL;
        }
        return size;
    }

    la_ssize_t check(la_ssize_t status) {
        if (status < 0) {
            const char* const cause = archive_error_string(archive_.get());
            throw Error(fmt::format("can't read {}, which may be damaged or cut short: {}", path_,
                                    printable(cause != nullptr ? cause : "it can't be unpacked")));
        }
        return status;
    }

    std::string path_;
    std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{gzopen(path_.c_str(), "rbe"), gzclose};
    int open_error_ = errno;
    std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
    std::string input_ = std::string(block_size, 0);
    std::string block_ = std::string(block_size, 0);
    std::int64_t unpacked_ = 0;
};

/// One file's text, a block at a time.
class Decoder {
public:
    explicit Decoder(const std::string& path) : path_(path), file_(path), is_done_(!file_.next_file()) {
        // A run of zeros, such as a crash leaves, passes for an empty tar archive.
        if (is_done_ && !file_.is_empty()) {
            throw Error(path + " holds no text, and may be damaged: fetch it again");
        }
    }

    /// Returns false if there was none left to append.
    bool append_block(std::string& text) {
        if (is_done_) {
            return false;
        }
        const std::string_view block = file_.next_block();
        UErrorCode status = U_ZERO_ERROR;
        std::int32_t mark_size = 0;
        if (from_.isNull() != 0) {
            const char* const encoding =
                ucnv_detectUnicodeSignature(block.data(), static_cast<std::int32_t>(block.size()), &mark_size, &status);
            from_.adoptInstead(ucnv_open(encoding != nullptr ? encoding : "UTF-8", &status));
            to_.adoptInstead(ucnv_open("UTF-8", &status));
        }
        is_done_ = block.empty();
        const char* source = block.data() + mark_size;
        char* target = converted_.data();
        ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + converted_.size(), &source,
                       block.data() + block.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                       pivot_.data() + pivot_.size(), 0, static_cast<UBool>(is_done_), &status);
        if (U_FAILURE(status) != 0) {
            throw Error(fmt::format("can't decode {} ({}): save it as UTF-8", path_, u_errorName(status)));
        }
        text.append(converted_.data(), target);
        if (is_done_ && file_.next_file()) {
            throw Error(path_ + " is an archive of several files: unpack it and name one, or save a workbook as CSV");
        }
        return true;
    }

    /// As a `LineReader::Source`.
    std::string_view next_lines() {
        lines_.erase(0, given_);
        for (std::size_t searched = 0; append_block(lines_); searched = lines_.size()) {
            // A return at the very end may be the first half of a CRLF.
            const std::string_view fresh = std::string_view(lines_).substr(searched);
            const std::size_t last =
                fresh.substr(0, fresh.size() - (fresh.ends_with('\r') ? 1 : 0)).find_last_of("\r\n");
            if (last != std::string_view::npos) {
                given_ = searched + last + 1;
                return std::string_view(lines_).substr(0, given_);
            }
        }
        given_ = lines_.size();
        return lines_;
    }

private:
    std::string path_;
    Unpacker file_;
    bool is_done_;
    icu::LocalUConverterPointer from_;
    icu::LocalUConverterPointer to_;
    std::array<UChar, 1024> pivot_{};
    UChar* pivot_source_ = pivot_.data();
    UChar* pivot_target_ = pivot_.data();
    std::string converted_ = std::string(5 * block_size, 0);
    /// The first `given_` bytes have been given out, and the rest is the start of a line.
    std::string lines_;
    std::size_t given_ = 0;
};

} // namespace

std::string read_text_file(const std::string& path) {
    std::string text;
    for (Decoder decoder(path); decoder.append_block(text);) {
    }
    return text;
}

Input::Input(std::string path, std::uint32_t rank, std::uint32_t ranks)
    : path_(std::move(path)), rank_(rank), ranks_(ranks), text_(ranks == 1 ? read_text_file(path_) : "") {
    if (ranks == 1) {
        return;
    }
    if (std::error_code ignored; std::filesystem::is_other(path_, ignored)) {
        throw Error(path_ + " is no regular file, and each rank must read it: save it where all ranks can");
    }
    // Damage must show as that, and not as a fault in whatever line it has garbled.
    std::string block;
    for (Decoder decoder(path_); decoder.append_block(block);) {
        block.clear();
    }
}

LineReader Input::lines() const {
    return ranks_ == 1 ? LineReader(text_)
                       : LineReader([decoder = std::make_shared<Decoder>(path_)] { return decoder->next_lines(); });
}

} // namespace shoal::harness
