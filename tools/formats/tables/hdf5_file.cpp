#include "formats/tables/hdf5_file.hpp"

#include "types/numbers.hpp"

#include <shoal/kernel/error.hpp>

#include <hdf5.h>

#include <cstring>
#include <mutex>
#include <numeric>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace shoal::harness {
namespace {

template <std::signed_integral Status>
Status checked(Status status) {
    if (status < 0) {
        throw Error("the HDF5 library could not lay the file out");
    }
    return status;
}

/// Owns any object of the library's.
class Handle {
public:
    explicit Handle(hid_t id) : id_(checked(id)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { H5Idec_ref(id_); }

    operator hid_t() const noexcept { return id_; }

private:
    hid_t id_;
};

hid_t native_type(FieldType type) {
    const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,
                           H5T_NATIVE_INT64,  H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32,
                           H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_INT64};
    return types[static_cast<std::size_t>(type)];
}

Handle space_of(const std::vector<std::uint64_t>& shape) {
    const std::vector<hsize_t> sizes(shape.begin(), shape.end());
    return Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
}

/// VTK wants text of a fixed length here.
void add_type_attribute(hid_t group, std::string_view name) {
    const Handle type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(type, name.size()));
    checked(H5Tset_strpad(type, H5T_STR_NULLPAD));
    const Handle attribute(H5Acreate2(group, "Type", type, Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
    checked(H5Awrite(attribute, type, name.data()));
}

} // namespace

void Hdf5File::add_numbers(std::string path, FieldType type, std::vector<std::uint64_t> shape, Filler fill) {
    const std::uint64_t bytes =
        std::accumulate(shape.begin(), shape.end(), std::uint64_t{detail::size_of(type)}, std::multiplies{});
    numbers_.push_back({std::move(path), type, std::move(shape), std::move(fill), bytes});
}

void Hdf5File::add_texts(std::string path, std::vector<std::string> texts) {
    texts_.emplace_back(std::move(path), std::move(texts));
}

void Hdf5File::add_padded_texts(std::string path, std::uint64_t count, std::size_t width, Filler fill) {
    numbers_.push_back({std::move(path), FieldType::u8, {count}, std::move(fill), count * width, width});
}

// The limit holds for a file in memory too.
void Hdf5File::refuse_beyond_size_limit(const std::string& path) const {
    constexpr std::uint64_t around_dataset = 2048;
    constexpr std::uint64_t around_text = 64;
    std::uint64_t most = (8 + numbers_.size() + (4 * texts_.size())) * around_dataset;
    for (const Numbers& numbers : numbers_) {
        most += numbers.bytes;
    }
    for (const auto& [name, texts] : texts_) {
        for (const std::string& text : texts) {
            most += around_text + (2 * text.size());
        }
    }
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && most > limit.rlim_cur) {
        throw Error("can't write " + path + ": " + std::generic_category().message(EFBIG));
    }
}

void Hdf5File::lay_out(const detail::Descriptor& skeleton, std::string_view type,
                       const std::vector<Attribute>& attributes) {
    // Most builds of the library are not safe for threads.
    static std::mutex library;
    const std::scoped_lock lock(library);

    // The default driver resolves the path, which an unnamed file lacks.
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_stdio(access));
    const std::string name = "/proc/self/fd/" + std::to_string(skeleton.get());
    const Handle file(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    checked(H5Pset_create_intermediate_group(links, 1));
    checked(H5Pset_char_encoding(links, H5T_CSET_UTF8));
    // With no times in it, equal worlds give equal files.
    const Handle holes(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_obj_track_times(holes, false));
    const Handle untimed(H5Pcopy(holes));
    checked(H5Pset_alloc_time(holes, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(holes, H5D_FILL_TIME_NEVER));

    const Handle root(H5Gcreate2(file, "/VTKHDF", links, H5P_DEFAULT, H5P_DEFAULT));
    add_type_attribute(root, type);
    for (const auto& [label, number_type, numbers] : attributes) {
        const Handle attribute(H5Acreate2(root, label.c_str(), native_type(number_type), space_of({numbers.size()}),
                                          H5P_DEFAULT, H5P_DEFAULT));
        checked(H5Awrite(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
    }
    for (Numbers& numbers : numbers_) {
        const Handle element(H5Tcopy(numbers.text_width != 0 ? H5T_C_S1 : native_type(numbers.type)));
        if (numbers.text_width != 0) {
            checked(H5Tset_size(element, numbers.text_width));
            checked(H5Tset_strpad(element, H5T_STR_NULLPAD));
            checked(H5Tset_cset(element, H5T_CSET_UTF8));
        }
        const Handle dataset(
            H5Dcreate2(file, numbers.path.c_str(), element, space_of(numbers.shape), links, holes, H5P_DEFAULT));
        numbers.offset = H5Dget_offset(dataset);
    }
    const Handle text_type(H5Tcopy(H5T_C_S1));
    checked(H5Tset_size(text_type, H5T_VARIABLE));
    checked(H5Tset_cset(text_type, H5T_CSET_UTF8));
    for (const auto& [path, texts] : texts_) {
        const Handle dataset(
            H5Dcreate2(file, path.c_str(), text_type, space_of({texts.size()}), links, untimed, H5P_DEFAULT));
        std::vector<const char*> starts(texts.size());
        std::ranges::transform(texts, starts.begin(), [](const std::string& text) { return text.c_str(); });
        checked(H5Dwrite(dataset, text_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(starts.data())));
    }
    checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
}

void Hdf5File::write(OutputFile& out, std::string_view type, const std::vector<Attribute>& attributes) {
    refuse_beyond_size_limit(out.path());
    detail::Descriptor skeleton;
    const int memory = memfd_create("shoal-hdf5", MFD_CLOEXEC);
    detail::check_call(memory >= 0);
    skeleton.adopt(memory);
    lay_out(skeleton, type, attributes);

    std::uint64_t position = 0;
    std::string buffer(65'536, 0);
    const auto copy_up_to = [&](std::uint64_t end) {
        while (position < end) {
            const ssize_t size = pread(skeleton.get(), buffer.data(), std::min(buffer.size(), end - position),
                                       static_cast<off_t>(position));
            detail::check_call(size > 0);
            out.write({buffer.data(), static_cast<std::size_t>(size)});
            position += size;
        }
    };
    std::erase_if(numbers_, [](const Numbers& numbers) { return numbers.bytes == 0; });
    std::ranges::sort(numbers_, {}, &Numbers::offset);
    for (const Numbers& numbers : numbers_) {
        copy_up_to(numbers.offset);
        numbers.fill(out);
        position += numbers.bytes;
    }
    copy_up_to(lseek(skeleton.get(), 0, SEEK_END));
}

} // namespace shoal::harness
