namespace overlap {

struct Trial {};

namespace one {

class Trial final {};
class Declared {};

namespace {
struct Local {};
}  // namespace

}  // namespace one
}  // namespace overlap
