#include "runtime/frameworks/exploration.hpp"

#include <nlohmann/json.hpp>

namespace heddle {

void deliverError(const std::string& message, const heddle_call& call) {
  call.set_verdict(call.result, "error", 0, ("error: " + message + "\n").c_str());
}

void deliverRun(const ExplorerRun& run, const heddle_call& call) {
  const auto report = nlohmann::json::parse(run.json, nullptr, false);
  if (report.is_discarded()) return deliverError("explorer wrote no report\n" + run.output, call);
  if (report.contains("error")) return deliverError(report["error"].get<std::string>(), call);
  const auto textOf = [](const nlohmann::json& value) {
    return value.is_string() ? value.get_ref<const std::string&>().c_str() : "";
  };
  const nlohmann::json& test = report.at("tests").at(0);
  for (const nlohmann::json& violation : test["violations"]) {
    call.add_violation(call.result, textOf(violation["kind"]), textOf(violation["message"]),
                       textOf(violation["file"]), violation["line"].get<int>(), textOf(violation["script"]));
  }
  // Under --require verified, a bounded test must not convert to true.
  const bool fallsShort = report["verdict"] == "bounded" && report["exit_status"] != 0;
  call.set_verdict(call.result, fallsShort ? "incomplete" : textOf(report["verdict"]),
                   test["executions"].get<unsigned long long>(), run.output.c_str());
}

}  // namespace heddle
