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

/// Plans are most of the traffic, so each is one byte string of its decisions' members, without padding.
template <typename Self, typename Visit>
void eachMember(Self& decision, Visit visit) {
  auto& [thread, source, variant, stamp, signature, flags] = decision;
  [&](auto&... member) { (visit(member), ...); }(thread, source, variant, stamp, signature, flags);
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
  Bytes bytes(plan.size() * sizeof(Decision));
  std::size_t used = 0;
  for (const Decision& decision : plan) {
    eachMember(decision, [&](const auto& member) {
      std::memcpy(&bytes[used], &member, sizeof member);
      used += sizeof member;
    });
  }
  bytes.resize(used);
  return Tree::binary(std::move(bytes));
}

Plan unpackPlan(const Tree& tree) {
  const Bytes& bytes = tree.get_binary();
  Plan plan;
  for (std::size_t used = 0; used < bytes.size();) {
    eachMember(plan.emplace_back(), [&](auto& member) {
      require(used + sizeof member <= bytes.size());
      std::memcpy(&member, &bytes[used], sizeof member);
      used += sizeof member;
    });
  }
  return plan;
}

}  // namespace heddle::codec

namespace heddle {

Bytes encode(const Request& request) { return codec::write(request); }
Bytes encode(const Reply& reply) { return codec::write(reply); }
std::optional<Request> decodeRequest(const Bytes& bytes) { return codec::read<Request>(bytes); }
std::optional<Reply> decodeReply(const Bytes& bytes) { return codec::read<Reply>(bytes); }

}  // namespace heddle
