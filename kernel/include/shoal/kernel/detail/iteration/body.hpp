#pragma once

#include <shoal/kernel/detail/iteration/prefetch.hpp>
#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

/// The body of a system, a run condition or an `each` with its parameters, as the untyped core sees them. A `Routine`
/// finds its rows and calls it.
class ErasedBody {
public:
    ErasedBody(const ErasedBody&) = delete;
    ErasedBody& operator=(const ErasedBody&) = delete;
    virtual ~ErasedBody() = default;

    /// Whether some parameter has a `begin`, an `end` or a `finish_step` of its own. If not, these need no call.
    [[nodiscard]] bool has_phases() const noexcept { return has_phases_; }

    // Each of these does for all parameters what `ParameterBase` describes for one.
    virtual void declare(Uses& uses) const = 0;
    virtual void attach(SystemContext context) = 0;
    virtual void begin(SystemContext context) = 0;
    virtual void end(SystemContext context) = 0;
    virtual void finish_step(bool succeeded) noexcept = 0;

    /// Calls the body on the block's selected rows.
    virtual void visit_block(const BlockState& block, const Prefetch& prefetch) = 0;

protected:
    explicit ErasedBody(bool has_phases) noexcept : has_phases_(has_phases) {}

private:
    bool has_phases_;
};

using OwnedBody = OwningPointer<ErasedBody>;

struct EachCall {
    /// The world keeps what it has found for a list of parameters under this address. Null if it must not.
    const void* key;
    /// Changes count as new if they are later than this.
    ChangeTick since;
    /// It then throws rather than turn ticks on.
    bool is_on_const_world;
    /// The body changes the world, so no other thread can be using that, unless it is frozen.
    bool writes = false;
};

/// The whole of `World::each`.
void run_each(World& world, ErasedBody& body, const EachCall& call);

} // namespace shoal::detail
