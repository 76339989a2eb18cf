#include "command/graph.hpp"

#include "formats/graphs/edge_list.hpp"
#include "formats/text/csv.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/untyped.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

namespace shoal::harness::command {
namespace {

namespace fs = std::filesystem;

struct NodeType {
    std::string name;
    std::unordered_map<NodeId, Entity, NodeIdHash> entities;
};

struct EdgeFile {
    std::string path;
    /// The relation's name. A file in a folder also has a longer one, which includes the types of its two ends.
    std::vector<std::string> names;
    std::array<const NodeType*, 2> ends;
    IdTable table;
};

fs::path unpacked_name(const fs::path& path) {
    return contains(split(".gz .bz2 .xz .zst .zip"), lowercase(path.extension().string())) ? path.stem()
                                                                                           : path.filename();
}

void append_nodes(const IdTable& table, std::vector<NodeId>& ids) {
    for (const auto& [id, index] : table.nodes) {
        ids.push_back(id);
    }
}

/// Nodes whose ids are text get no field `id`, so that a query which compares it with a number is refused.
ComponentType node_component(const std::string& name, bool has_numbers, bool has_sides) {
    std::vector<FieldLayout> fields;
    if (has_numbers) {
        fields.push_back({"id", FieldType::u64, 0});
    }
    if (has_sides) {
        fields.push_back({"side", FieldType::u64, 8 * fields.size()});
    }
    return fields.empty() ? ComponentType({.name = name})
                          : ComponentType({.name = name, .size = 8 * fields.size(), .alignment = 8, .fields = fields});
}

/// LDBC's generator numbers the parts of one table, as in `person_0_0.csv`.
std::vector<std::string> words_of(const fs::path& path) {
    const std::string stem = unpacked_name(path).stem().string();
    std::vector<std::string_view> words = split(stem, "_");
    while (!words.empty() && parse_count(words.back())) {
        words.pop_back();
    }
    return {words.begin(), words.end()};
}

std::vector<fs::path> csv_files_in(const std::string& folder) {
    std::vector<fs::path> paths;
    std::error_code error;
    for (auto entry = fs::recursive_directory_iterator(folder, error); !error && entry != decltype(entry)();
         entry.increment(error)) {
        // LDBC's generator sorts its files into these two.
        if (entry->path().filename() != "static" && entry->path().filename() != "dynamic") {
            entry.disable_recursion_pending();
        }
        if (lowercase(unpacked_name(entry->path()).extension().string()) == ".csv" &&
            !entry->path().filename().string().starts_with('.')) {
            paths.push_back(entry->path());
        }
    }
    if (error || paths.empty()) {
        throw Error(
            error
                ? "can't read the folder " + folder + ": " + error.message()
                : folder + " has no .csv files: it needs Type.csv for nodes, and Source_relation_Target.csv for edges");
    }
    std::ranges::sort(paths);
    return paths;
}

/// A header such as `Post.id|Person.id` says which type each column holds, whatever their order in the file's name.
void follow_header(EdgeFile& file) {
    IdTable& table = file.table;
    const auto holds = [&](std::size_t column, std::size_t end) {
        return column < table.column_names.size() &&
               lowercase(table.column_names[column]).starts_with(lowercase(file.ends[end]->name));
    };
    if (holds(0, 1) && holds(1, 0) && !(holds(0, 0) && holds(1, 1))) {
        for (std::size_t i = 0; i < table.ends.size(); i += 2) {
            std::swap(table.ends[i], table.ends[i + 1]);
        }
    }
}

class GraphLoader {
public:
    GraphLoader(IdKind kind, std::ostream& notes) : kind_(kind), notes_(notes) {}

    void read_folder(const std::string& folder) {
        const std::vector<fs::path> paths = csv_files_in(folder);
        std::map<std::string, std::vector<NodeId>> nodes;
        std::map<std::string, std::size_t> rows;
        for (const fs::path& path : paths) {
            if (const std::vector<std::string> words = words_of(path); !words.empty() && words.size() < 3) {
                const std::string name = fmt::format("{}", fmt::join(words, "_"));
                const IdTable table = read_table(path, 1);
                append_nodes(table, nodes[name]);
                rows[name] += table.ends.size();
            }
        }
        for (auto& [name, ids] : nodes) {
            if (add_nodes(name, std::move(ids), types_[lowercase(name)]) != rows[name]) {
                notes_ << "shoal: " << folder << ": some ids of " << name << " are repeated, and each counts once\n";
            }
        }
        for (const fs::path& path : paths) {
            if (words_of(path).size() >= 3) {
                read_edge_file(path);
            }
        }
    }

    void read_edge_lists(const GraphFiles& files) {
        std::vector<NodeId> ids;
        for (const auto& [name, path] : files.edge_lists) {
            edges_.push_back({path, {name}, {&listed_, &listed_}, read_table(path, 2)});
            append_nodes(edges_.back().table, ids);
        }
        add_nodes("Node", std::move(ids), listed_);
    }

    Graph link(const GraphFiles& files, std::string_view query) && {
        std::set<std::string> known;
        for (const EdgeFile& file : edges_) {
            known.insert(file.names.begin(), file.names.end());
        }
        for (const std::string& name : files.symmetric) {
            if (!known.contains(name)) {
                throw Error(fmt::format("--symmetric {} names no relation: there are {}", excerpt(name),
                                        fmt::join(known, ", ")));
            }
        }
        for (const EdgeFile& file : edges_) {
            const bool is_symmetric =
                file.table.is_symmetric || std::ranges::find_first_of(file.names, files.symmetric) != file.names.end();
            const std::vector<Entity> ends = entities_of(file);
            for (const std::string& name : file.names) {
                add_links(name,
                          query.find(name) != std::string_view::npos ? std::span(ends) : std::span<const Entity>(),
                          is_symmetric);
            }
        }
        return std::move(graph_);
    }

private:
    IdTable read_table(const std::string& path, std::size_t width) {
        const std::string text = read_text_file(path);
        IdTable table = width == 2 ? parse_edge_list(text, path, kind_) : parse_csv_ids(text, path, 1, kind_);
        for (const std::string& note : table.notes) {
            notes_ << "shoal: " << path << ": " << note << '\n';
        }
        return table;
    }

    /// Spawns the nodes in the order of their ids, so that `$a < $b` compares ids. Returns the number of distinct ids.
    std::size_t add_nodes(const std::string& name, std::vector<NodeId> ids, NodeType& nodes) {
        const bool has_numbers = std::ranges::all_of(ids, &std::string::empty, &NodeId::name);
        const bool has_sides = std::ranges::any_of(ids, [](const NodeId& id) { return id.side != 0; });
        const ComponentType type = node_component(name, has_numbers, has_sides);
        const Untyped untyped(graph_.world);
        untyped.add_type(type);
        node_names_.insert(name);
        nodes.name = name;
        std::ranges::sort(ids);
        ids.erase(std::ranges::unique(ids).begin(), ids.end());
        for (const NodeId& id : ids) {
            const Entity entity = nodes.entities[id] = graph_.world.spawn();
            UntypedValue value(type);
            if (has_numbers) {
                value.set_field("id", id.number);
            }
            if (has_sides) {
                value.set_field("side", std::uint64_t{id.side});
            }
            untyped.insert(entity, value);
            graph_.ids.resize(std::max<std::size_t>(graph_.ids.size(), entity.index + 1));
            graph_.ids[entity.index] = csv_field(id.text());
        }
        return ids.size();
    }

    /// The name of a type of node may itself be two words.
    void read_edge_file(const fs::path& path) {
        const std::vector<std::string> words = words_of(path);
        const auto joined = [&](std::size_t first, std::size_t last) {
            return fmt::format("{}", fmt::join(std::span(words).subspan(first, last - first), "_"));
        };
        for (const std::size_t start : {2, 1}) {
            for (const std::size_t end : {words.size() - 2, words.size() - 1}) {
                const auto source = types_.find(lowercase(joined(0, start)));
                const auto target = types_.find(lowercase(joined(end, words.size())));
                if (start < end && source != types_.end() && target != types_.end()) {
                    edges_.push_back({path,
                                      {joined(start, end), joined(0, words.size())},
                                      {&source->second, &target->second},
                                      read_table(path, 2)});
                    follow_header(edges_.back());
                    return;
                }
            }
        }
        throw Error(fmt::format("{} holds edges, so its folder needs {}.csv and {}.csv for their nodes", path.string(),
                                words.front(), words.back()));
    }

    static std::vector<Entity> entities_of(const EdgeFile& file) {
        const IdTable& table = file.table;
        std::vector<const NodeId*> ids(table.nodes.size());
        for (const auto& [id, index] : table.nodes) {
            ids[index] = &id;
        }
        std::vector<Entity> ends;
        for (const std::size_t index : table.ends) {
            const NodeType& type = *file.ends[ends.size() % 2];
            const auto found = type.entities.find(*ids[index]);
            if (found == type.entities.end()) {
                throw Error(fmt::format("{}, line {}: no {} has the id {}", file.path, table.lines[ends.size() / 2],
                                        type.name, printable(ids[index]->text())));
            }
            ends.push_back(found->second);
        }
        return ends;
    }

    void add_links(const std::string& name, std::span<const Entity> ends, bool is_symmetric) {
        if (node_names_.contains(name)) {
            throw Error(name + " names both a type of node and a relation: rename one");
        }
        const ComponentType relation({.name = name});
        const Untyped untyped(graph_.world);
        untyped.declare_relation(relation, {});
        const UntypedValue tag(relation);
        for (std::size_t i = 0; i < ends.size(); i += 2) {
            untyped.relate(ends[i], ends[i + 1], tag);
            if (is_symmetric) {
                untyped.relate(ends[i + 1], ends[i], tag);
            }
        }
    }

    IdKind kind_;
    std::ostream& notes_;
    Graph graph_;
    /// The key is the type's name in lower case.
    std::map<std::string, NodeType> types_;
    NodeType listed_;
    std::set<std::string> node_names_;
    std::vector<EdgeFile> edges_;
};

} // namespace

Graph load_graph(const GraphFiles& files, std::string_view query, std::ostream& notes) {
    if (!files.folder && files.edge_lists.empty()) {
        throw Error("there is no graph to search: give --graph DIR or --edges NAME=FILE");
    }
    GraphLoader loader(files.id_kind, notes);
    if (files.folder) {
        loader.read_folder(*files.folder);
    }
    if (!files.edge_lists.empty()) {
        loader.read_edge_lists(files);
    }
    return std::move(loader).link(files, query);
}

} // namespace shoal::harness::command
