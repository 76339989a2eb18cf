#include "formats/text/text.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <random>

using namespace test;
using shoal::harness::read_text_file;

namespace {

/// The path's ending chooses the format.
void write_packed(const std::string& path, const std::vector<std::string>& files) {
    const std::unique_ptr<archive, int (*)(archive*)> packed(archive_write_new(), archive_write_free);
    if (path.ends_with(".zip") || path.ends_with(".tar.gz")) {
        archive_write_set_format_filter_by_ext(packed.get(), path.c_str());
    } else {
        const std::string ending = path.substr(path.rfind('.') + 1);
        archive_write_set_format_raw(packed.get());
        archive_write_add_filter_by_name(packed.get(), ending == "gz" ? "gzip" : ending.c_str());
    }
    REQUIRE(archive_write_open_filename(packed.get(), path.c_str()) == ARCHIVE_OK);
    for (const std::string& text : files) {
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
        archive_entry_set_pathname(entry.get(), std::to_string(text.size()).c_str());
        archive_entry_set_filetype(entry.get(), AE_IFREG);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(text.size()));
        archive_write_header(packed.get(), entry.get());
        archive_write_data(packed.get(), text.data(), text.size());
    }
}

/// Longer than a block of the reader's, with letters of one to four bytes in UTF-8.
std::pair<std::string, std::u16string> random_text() {
    const std::array<std::pair<std::string, std::u16string>, 5> letters{
        {{"a", u"a"}, {"\n", u"\n"}, {"\u00E9", u"\u00E9"}, {"\u4EAC", u"\u4EAC"}, {"\U0001F41F", u"\U0001F41F"}}};
    std::mt19937 random(1); // NOLINT(cert-msc51-cpp)
    std::pair<std::string, std::u16string> text;
    while (text.first.size() < 200'000) {
        const auto& [narrow, wide] = letters[random() % letters.size()];
        text.first += narrow;
        text.second += wide;
    }
    return text;
}

} // namespace

TEST_CASE("a byte order mark chooses the encoding") {
    const auto [narrow, wide] = random_text();
    std::string little = "\xFF\xFE";
    std::string big = "\xFE\xFF";
    for (const char16_t unit : wide) {
        little += {static_cast<char>(unit & 0xFFU), static_cast<char>(unit >> 8U)};
        big += {little.back(), little[little.size() - 2]};
    }
    for (const std::string& bytes : {narrow, "\xEF\xBB\xBF" + narrow, little, big}) {
        CHECK((read_text_file(TemporaryFile(bytes).path) == narrow));
    }
    CHECK(read_text_file(TemporaryFile("").path).empty());
    CHECK_REFUSED(read_text_file(TemporaryFile(std::string(4096, 0)).path), "no text");
}

TEST_CASE("a compressed file is read whole, or refused if it was cut short") {
    const Scratch scratch;
    const std::string path = scratch / GENERATE("f.gz", "f.bzip2", "f.xz", "f.zstd", "f.zip", "f.tar.gz");
    CAPTURE(path);
    const std::string text = random_text().first;
    write_packed(path, {text});
    CHECK((read_text_file(path) == text));
    std::filesystem::resize_file(path, 15'000);
    CHECK_REFUSED(read_text_file(path), "cut short");
}

TEST_CASE("a compressed file with a changed byte is refused") {
    const Scratch scratch;
    const std::string path = scratch / GENERATE("f.gz", "f.bzip2", "f.xz", "f.zip", "f.tar.gz");
    write_packed(path, {random_text().first});
    const std::string sound = read_file(path);
    for (std::size_t at = 5000; at < 15'000; at += 1000) {
        CAPTURE(path, at);
        std::string damaged = sound;
        damaged[at] ^= 1;
        write_file(path, damaged);
        CHECK_REFUSED(read_text_file(path), "damaged");
    }
}

TEST_CASE("an archive of several files, and one that unpacks to too much, are refused") {
    const Scratch scratch;
    write_packed(scratch / "two.zip", {"1 2\n", "10 20\n"});
    CHECK_REFUSED(read_text_file(scratch / "two.zip"), "several files");
    for (const char* name : {"bomb.zstd", "bomb.gz"}) {
        write_packed(scratch / name, {std::string(40 << 20, '\n')});
        CHECK_REFUSED(read_text_file(scratch / name), "200 times", "32 MiB");
    }
}

TEST_CASE("each command takes compressed files") {
    const Scratch scratch;
    write_packed(scratch / "edge.xyz.gz", {"2\nLattice=\"8 0 0 0 8 0 0 0 8\"\nAr 0.2 1 1\nAr 7.8 1 1\n"});
    CHECK(run_for_json({"pairs", scratch / "edge.xyz.gz", "--radius", "1"}).at("pairs").get<int>() == 1);
    CHECK(
        run_for_json({"run", "particles", "--input", scratch / "edge.xyz.gz", "--steps", "0"}).at("pairs").get<int>() ==
        1);
    write_packed(scratch / "Tree.csv.gz", {"id\nash\nelm\n"});
    write_packed(scratch / "Tree_shades_Tree.csv.xz", {"from,to\nash,elm\n"});
    CHECK(run_command({"query", "--graph", scratch / "", "shades($a, $b)"}).out == "a,b\nash,elm\n");
}
