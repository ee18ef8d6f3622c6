// With second.hpp, a fault for scripts/check-names to find. Only one::Trial is defined twice.

namespace overlap::one {

struct Trial {};
class Declared;

namespace {
struct Local {};
}  // namespace

}  // namespace overlap::one
