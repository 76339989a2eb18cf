// Programs that must not compile. CMake builds this file once per case, and looks for the text after `says:` in the
// compiler's output. With no case chosen it must compile, so that each fails for its own reason alone.

#include <shoal/shoal.hpp>

#include <string>

using namespace shoal;

struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Mass {
    double value;
};
SHOAL_FIELDS(Mass, value);
struct Badge {
    int number;
};
SHOAL_FIELDS(Badge, number);
SHOAL_IMMUTABLE(Badge);

#if defined(MEMBER_LEFT_OUT) // says: leaves a member out
struct Bad {
    float x, y, z;
};
SHOAL_FIELDS(Bad, x, y);
#elif defined(MEMBER_HIDDEN_IN_PADDING) // says: leaves a member out
struct Bad {
    double a;
    char b, c;
};
SHOAL_FIELDS(Bad, a, b);
#elif defined(MEMBER_LISTED_TWICE)      // says: lists a member twice
struct Bad {
    float x, y;
};
SHOAL_FIELDS(Bad, x, x);
#elif defined(FIELD_IS_NO_NUMBER)       // says: takes only numbers, enums and Entity
struct Bad {
    std::string text;
};
SHOAL_FIELDS(Bad, text);
#elif defined(MEMBER_NOT_SPLIT)         // says: give this member's type its own SHOAL_FIELDS first
struct Inner {
    float x, y;
};
struct Bad {
    std::array<Inner, 2> inner;
};
SHOAL_FIELDS(Bad, inner);
#elif defined(MEMBER_IS_A_VIEW)         // says: takes only numbers, enums and Entity
struct View {
    float* first;
    static constexpr int length() { return 2; }
    float& operator[](int index) const { return first[index]; }
};
struct Bad {
    View view;
};
SHOAL_FIELDS(Bad, view);
#elif defined(MEMBER_HIDDEN_BY_ARRAY)   // says: leaves a member out
struct Bad {
    std::array<double, 4> a;
    char b, c;
};
SHOAL_FIELDS(Bad, a, b);
#elif defined(TOO_MANY_COLUMNS)         // says: more than 256 columns
struct Bad {
    std::array<Position, 128> path;
    float length;
};
SHOAL_FIELDS(Bad, path, length);
#elif defined(FIELDS_AFTER_HOLDER)      // says: put this macro before those of the types that hold it
struct Late {
    float x, y;
    static constexpr int length() { return 2; }
    float& operator[](int index) { return index == 0 ? x : y; }
    float operator[](int index) const { return index == 0 ? x : y; }
};
struct Bad {
    Late late;
};
SHOAL_FIELDS(Bad, late);
SHOAL_FIELDS(Late, x, y);
#endif

namespace {

[[maybe_unused]] void misuse(World& world, Schedule& schedule) {
#if defined(AUTO_PARAMETER) // says: spell out each type
    schedule.add("bad", [](auto&) {});
#elif defined(MIXED_FORMS)            // says: fit no one form
    schedule.add("bad", [](Lanes<Position>&, const Mass&) {});
#elif defined(COMMANDS_IN_LANES)      // says: the lanes form takes no Entity, Commands
    schedule.add("bad", [](Lanes<Position>&, Commands&) {});
#elif defined(MIXED_WIDTHS)           // says: fields of one width
    schedule.add("bad", [](Lanes<Position>&, const Lanes<Mass>&) {});
#elif defined(IGNORED_RESULT)         // says: make it return void
    schedule.add("bad", [](Position&) { return false; });
#elif defined(WRITING_CONDITION)      // says: a run condition only reads
    schedule.add("bad", [] {}).run_if([](ResMut<Mass>) { return true; });
#elif defined(INDEX_BY_VALUE)         // says: take it by const reference
    schedule.add("bad", [](SpatialIndex<Position>) {});
#elif defined(WORLD_BY_VALUE)         // says: would get a copy of the world
    schedule.add("bad", [](World) {});
#elif defined(STATE_IN_EACH)          // says: add the body to a Schedule
    world.each([](Position&, Random) {});
#elif defined(WRITING_A_CONST_WORLD)  // says: on a const world can only read
    std::as_const(world).each([](Position&) {});
#elif defined(WRITING_A_COPY)         // says: (read-only|not assignable|const-qualified|using (temporary|rvalue))
    world.get<Position>({}).x = 1;
#elif defined(COMPONENT_TWICE)        // says: name each type once
    world.spawn(Position{}, Position{});
#elif defined(THROWING_MOVE)          // says: must move without throwing
    struct Bad {
        Bad() = default;
        Bad(Bad&&) noexcept(false) {}
    };
    world.spawn(Bad{});
#elif defined(IMMUTABLE_ROW)          // says: immutable component can't be changed
    schedule.add("bad", [](Badge&) {});
#elif defined(IMMUTABLE_MUT)          // says: immutable component can't be changed
    schedule.add("bad", [](Mut<Lanes<Badge>>) {});
#elif defined(IMMUTABLE_RESOURCE)     // says: immutable component can't be changed
    schedule.add("bad", [](ResMut<Badge>) {});
#elif defined(IMMUTABLE_MODIFIED)     // says: immutable component can't be changed
    world.modify<Badge>({}, [](Badge&) {});
#elif defined(MAKING_THE_MARKER)      // says: private
    IsResource marker;
#elif defined(REMOVING_THE_MARKER)    // says: only the world adds and removes IsResource
    world.remove<IsResource>({});
#elif defined(UNMARKED_BY_ACCIDENT)   // says: (read-only|const-qualified)
    schedule.add("bad", [](Mut<Position> p) { p->x = 1; });
#elif defined(TICKS_IN_EACH)          // says: call `each_since`
    world.each([](Changed<Position>) {});
#elif defined(OPTIONAL_AS_COMPONENT)  // says: this is no component
    schedule.add("bad", [](std::optional<Mass>) {});
#elif defined(RESOURCE_AS_COMPONENT)  // says: this is no component
    schedule.add("bad", [](Changed<Res<Mass>>) {});
#elif defined(EXTENT_OF_OTHER_TYPE)   // says: an index is SizedBy one component
    world.insert_resource(SpatialIndex<Position, SizedBy<Mass>>());
#elif defined(LAW_OF_OTHER_TYPE)      // says: a law needs
    world.each([](NeighborForce<NeighborList<Position>, Mass>) {});
#elif defined(LAW_READS_UNCARRIED)    // says: name it in the Carry
    const auto law = [](const NeighborList<Position>::Pairs& pair) { return pair.other<Mass>(); };
    world.each([](PairSum<NeighborList<Position>, std::decay_t<decltype(law)>>) {});
#elif defined(LAW_RETURNS_A_BATCH)    // says: a law returns the `Lanes<T>`
    const auto law = [](const NeighborList<Position>::Pairs& pair) { return pair.distance_squared; };
    world.each([](PairSum<NeighborList<Position>, std::decay_t<decltype(law)>>) {});
#elif defined(LAW_FOR_OTHER_LIST)     // says: for its own list or index
    const auto law = [](const NeighborList<Position, With<Mass>>::Pairs& pair) { return pair.offset; };
    world.each([](PairSum<NeighborList<Position>, std::decay_t<decltype(law)>>) {});
#elif defined(LAW_TAKES_A_COPY)       // says: but not by value
    const auto law = [](NeighborList<Position>::Pairs pair) { return pair.offset; };
    world.each([](PairSum<NeighborList<Position>, std::decay_t<decltype(law)>>) {});
#elif defined(LAW_WITHOUT_CUTOFF)     // says: give the law a member `cutoff`
    const auto law = [](const SpatialIndex<Position>::Pairs& pair) { return pair.offset; };
    world.each([](PairSum<SpatialIndex<Position>, std::decay_t<decltype(law)>>) {});
#elif defined(CONTACT_WITHOUT_STATE)  // says: these pairs have no state
    const auto law = [](NeighborList<Position>::Pairs& pair) { return pair.contact(); };
#elif defined(CONTACT_FROM_BOTH_ENDS) // says: the law must say what the other gets
    using Touching = NeighborList<Position, PerContact<Position>>;
    const auto law = [](Touching::Pairs& pair) { return pair.contact(); };
    world.each([](PairSum<Touching, std::decay_t<decltype(law)>>) {});
#elif defined(CELLS_AND_ROWS)         // says: cells or over entities, and not both
    schedule.add("bad", [](CellOf<GridField<Position, 2>>, Mass&) {});
#elif defined(FIELD_AS_COMPONENT)     // says: a field is a resource
    schedule.add("bad", [](Mass&, const GridField<Position, 2>&) {});
#elif defined(FLOATS_AS_CELL)         // says: bare braces name a cell
    static_cast<void>(GridField<Position, 2>().at({0.5F, 0.5F}));
#elif defined(TURNS_IN_LANES)         // says: InRandomOrder runs one row at a time
    schedule.add("bad", [](InRandomOrder, Lanes<Position>&) {});
#elif defined(OCCUPANCY_OF_FLOATS)    // says: for floats, use a SpatialIndex
    world.insert_resource(OccupancyGrid<Position>());
#elif defined(STOPPING_IN_PARALLEL)   // says: would depend on the threads
    SpatialHash<float, 2>().pairs(1, [](std::size_t, std::size_t) { return false; }, LoopRunner{});
#elif defined(HOOK_WITHOUT_EVENT)     // says: takes one parameter
    world.set_hook([](Position&) {});
#elif defined(WRITING_IN_A_SUM)       // says: threads would race
    static_cast<void>(QueryTerms().query().select<Mass&>("a").on(world).sum([](Mass& mass) { return mass.value; }));
#elif defined(UPDATE_THAT_READS)      // says: is for a query that writes
    QueryTerms().query().select<const Mass&>("a").on(world).update([](const Mass&) {});
#elif defined(UPDATE_THAT_STOPS)      // says: can.*t stop early
    QueryTerms().query().select<Mass&>("a").on(world).update([](Mass&) { return false; });
#elif defined(WRITING_A_PAYLOAD)      // says: change it with `relate`
    static_cast<void>(QueryTerms().query().select<Mass&>("a", "b"));
#elif defined(RANDOM_BY_VALUE)        // says: would draw the same numbers again
    schedule.add("bad", [](Position& p, Random random) { p.x = [](Random copy) { return copy.uniform(); }(random); });
#elif defined(CONST_RANDOM_BY_VALUE)  // says: would draw the same numbers again
    schedule.add("bad", [](const Random& random) { [](Random) {}(random); });
#elif defined(RANDOM_LANES_BY_VALUE)  // says: would draw the same numbers again
    schedule.add("bad", [](Lanes<Position>&, RandomLanes<float> random) { [](RandomLanes<float>) {}(random); });
#else
    schedule.add("fine", [](Position&, const Mass&) {});
    world.spawn(Position{});
#endif
}

} // namespace
