#include "explorer/symbols/address_names.hpp"

#include <filesystem>

#include "explorer/symbols/code_index.hpp"

namespace heddle {

std::vector<std::vector<std::string>> namesAt(std::uintptr_t address) {
  static symbols::Modules modules;
  static symbols::CodeIndex code(modules);
  const symbols::CodeIndex::Site& site = code.siteAt(address);
  std::vector<std::vector<std::string>> calls;
  for (const SourceLine& line : site.lines)
    calls.push_back({line.function, line.file, (std::filesystem::path(line.directory) / line.file).string()});
  std::size_t depth = 0;
  for (auto scope = site.scopes.rbegin(); scope != site.scopes.rend() && depth < calls.size(); ++scope) {
    if (scope->tag() != DW_TAG_lexical_block)
      calls[depth++].push_back(symbols::demangled(scope->text(DW_AT_linkage_name)));
  }
  if (calls.empty()) calls.emplace_back();
  if (const symbols::ElfSymbol* symbol = modules.symbolAt(address))
    calls.back().push_back(symbol->readableName());
  if (const symbols::Module* module = modules.at(address)) {
    std::error_code unknown;
    calls.front().push_back(std::filesystem::canonical(module->path(), unknown).string());
  }
  return calls;
}

}  // namespace heddle
