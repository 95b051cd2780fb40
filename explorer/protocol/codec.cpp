#include <span>

#include "explorer/protocol/fields.hpp"

namespace heddle::codec {
namespace {

constexpr std::size_t kMaxDepth = 32;

/// nlohmann's CBOR reader recurses, so unbounded nesting in a damaged file would overflow the stack.
class ShallowBuilder : public nlohmann::detail::json_sax_dom_parser<Tree> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  // NOLINTBEGIN(readability-identifier-naming): the names are nlohmann's.
  bool start_object(std::size_t size) {
    return ++depth_ < kMaxDepth && json_sax_dom_parser::start_object(size);
  }
  bool start_array(std::size_t size) {
    return ++depth_ < kMaxDepth && json_sax_dom_parser::start_array(size);
  }
  bool end_object() { return depth_-- > 0 && json_sax_dom_parser::end_object(); }
  bool end_array() { return depth_-- > 0 && json_sax_dom_parser::end_array(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::size_t depth_ = 0;
};

// Plans are most of the traffic, so a plan or a frontier is one byte string of numbers, in LEB128.
void putNumber(std::size_t number, Bytes& bytes) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<std::uint8_t>(number | 0x80));
  bytes.push_back(static_cast<std::uint8_t>(number));
}

std::uint32_t takeNumber(std::span<const std::uint8_t>& bytes) {
  std::uint32_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(!bytes.empty() && shift < 32);
    const std::uint32_t byte = bytes.front();
    bytes = bytes.subspan(1);
    number |= (byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
}

template <typename Self, typename Visit>
void eachMember(Self& decision, Visit visit) {
  auto& [thread, source, variant, stamp, signature, flags] = decision;
  [&](auto&... member) { (visit(member), ...); }(thread, source, variant, stamp, signature, flags);
}

void putPlan(const Plan& plan, Bytes& bytes) {
  putNumber(plan.size(), bytes);
  for (const Decision& decision : plan) eachMember(decision, [&](auto member) { putNumber(member, bytes); });
}

Plan takePlan(std::span<const std::uint8_t>& bytes) {
  const std::size_t size = takeNumber(bytes);
  require(size <= bytes.size());
  Plan plan(size);
  for (Decision& decision : plan)
    eachMember(decision,
               [&]<typename Member>(Member& member) { member = static_cast<Member>(takeNumber(bytes)); });
  return plan;
}

}  // namespace

std::string takeName(std::string_view& list) {
  list.remove_prefix(list.find_first_not_of(", "));
  const std::string_view first = list.substr(0, list.find(','));
  list.remove_prefix(first.size());
  return std::string(first);
}

void require(bool wellFormed) {
  if (!wellFormed) throw std::invalid_argument("malformed data");
}

Bytes toCbor(const Tree& tree) { return Tree::to_cbor(tree); }

Tree fromCbor(const Bytes& bytes) {
  Tree tree;
  ShallowBuilder builder(tree);
  require(Tree::sax_parse(bytes, &builder, Tree::input_format_t::cbor));
  return tree;
}

Tree packPlan(const Plan& plan) {
  Bytes bytes;
  putPlan(plan, bytes);
  return Tree::binary(std::move(bytes));
}

Plan unpackPlan(const Tree& tree) {
  std::span<const std::uint8_t> bytes = tree.get_binary();
  Plan plan = takePlan(bytes);
  require(bytes.empty());
  return plan;
}

Tree packFrontier(const Frontier& frontier) {
  Bytes bytes;
  for (const Frontier::Entry& entry : frontier.entries()) {
    putNumber(entry.shared, bytes);
    putPlan(entry.rest, bytes);
  }
  return Tree::binary(std::move(bytes));
}

Frontier unpackFrontier(const Tree& tree) {
  std::vector<Frontier::Entry> entries;
  for (std::span<const std::uint8_t> bytes = tree.get_binary(); !bytes.empty();)
    entries.push_back({takeNumber(bytes), takePlan(bytes)});
  return Frontier(std::move(entries));
}

}  // namespace heddle::codec

namespace heddle {

Bytes encode(const Request& request) { return codec::write(request); }
Bytes encode(const Reply& reply) { return codec::write(reply); }
std::optional<Request> decodeRequest(const Bytes& bytes) { return codec::read<Request>(bytes); }
std::optional<Reply> decodeReply(const Bytes& bytes) { return codec::read<Reply>(bytes); }

}  // namespace heddle
