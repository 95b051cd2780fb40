// Both formats are the line "heddle KIND VERSION LENGTH CHECKSUM", and then LENGTH bytes of CBOR.
#include "explorer/coordinator/stored.hpp"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <cstdio>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "explorer/protocol/fields.hpp"

namespace heddle::codec {

HEDDLE_FIELDS(Witness, finding, settings, facts, byStates);
HEDDLE_FIELDS(SearchState, settings, facts, begun, tally, pending, division, error);
HEDDLE_FIELDS(TestState, main, sampler, bounded, unbounded, states, coveredPreemptions, covered, witnesses,
              seconds, probedSteps);
HEDDLE_FIELDS(Identity, build, programArguments, tests, settings, facts, shards);
HEDDLE_FIELDS(Checkpoint, identity, shard, searches);
HEDDLE_FIELDS(ShardTest, result, facts, division);
HEDDLE_FIELDS(ShardReport, identity, shard, binary, tests);

}  // namespace heddle::codec

namespace heddle {
namespace {

constexpr unsigned kVersion = 1;
constexpr std::string_view kCheckpoint = "checkpoint";
constexpr std::string_view kShard = "shard report";
constexpr std::size_t kLongestHeader = 80;

std::string header(std::string_view kind, std::string_view body) {
  return fmt::format("heddle {} {} {} {:016x}\n", kind, kVersion, body.size(), checksum(body));
}

std::string seal(std::string_view kind, const Bytes& bytes) {
  const std::string body(bytes.begin(), bytes.end());
  return header(kind, body) + body;
}

template <typename Content>
Content unseal(std::string_view kind, std::string_view bytes, const std::string& path) {
  const auto refuse = [&](std::string_view why) { return CheckError(fmt::format("{} {}", path, why)); };
  const std::string signature = fmt::format("heddle {} ", kind);
  if (!bytes.starts_with(signature) && !signature.starts_with(bytes)) {
    throw refuse(fmt::format("is not a Heddle {}", kind));
  }
  const std::size_t lineEnd = bytes.find('\n');
  if (lineEnd == std::string_view::npos) throw refuse("is truncated");
  const std::string numbers(bytes.substr(signature.size(), kLongestHeader));
  unsigned version = kVersion;
  std::size_t length = 0;
  std::sscanf(numbers.c_str(), "%9u %18zu", &version, &length);
  if (version != kVersion) {
    throw refuse(fmt::format("has format {}, and this Heddle reads format {}", version, kVersion));
  }
  const std::string_view body = bytes.substr(lineEnd + 1);
  if (body.size() < length) throw refuse("is truncated");
  if (!bytes.starts_with(header(kind, body))) throw refuse("is damaged");
  std::optional<Content> content = codec::read<Content>(Bytes(body.begin(), body.end()));
  if (!content) throw refuse("was written by another build of Heddle, and this one can't read it");
  return std::move(*content);
}

}  // namespace

std::string_view difference(const Identity& one, const Identity& other) {
  if (one.build != other.build) return "another binary";
  if (one.programArguments != other.programArguments) return "other program arguments";
  if (one.tests != other.tests) return "another choice of tests";
  if (one.shards != other.shards) return "another number of shards";
  if (one.settings != other.settings || one.facts != other.facts) return "other options";
  return {};
}

std::string formatCheckpoint(const Checkpoint& checkpoint) {
  return seal(kCheckpoint, codec::write(checkpoint));
}

Checkpoint parseCheckpoint(std::string_view bytes, const std::string& path) {
  return unseal<Checkpoint>(kCheckpoint, bytes, path);
}

std::string formatShard(const ShardReport& report) {
  return boost::algorithm::hex_lower(seal(kShard, codec::write(report)));
}

ShardReport parseShard(std::string_view json, const std::string& path) {
  const codec::Tree report = codec::Tree::parse(json.begin(), json.end(), nullptr, false);
  if (!report.is_object()) throw CheckError(path + " is not a JSON report, or is truncated");
  const auto field = report.find("shard");
  if (field == report.end() || !field->is_string()) {
    const auto error = report.find("error");
    throw CheckError(error != report.end() && error->is_string()
                         ? fmt::format("{} reports an error: {}", path, error->get<std::string>())
                         : path + " is not the report of a run with --shard");
  }
  try {
    return unseal<ShardReport>(kShard, boost::algorithm::unhex(field->get<std::string>()), path);
  } catch (const boost::algorithm::hex_decode_error&) {
    throw CheckError(path + " is damaged");
  }
}

}  // namespace heddle
