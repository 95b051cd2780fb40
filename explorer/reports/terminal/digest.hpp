// What the terminal and the page both say of a test, after its verdict. Users' text in it is not yet escaped.
#pragma once

#include <string>
#include <vector>

#include "explorer/protocol/result.hpp"

namespace heddle {

struct Table {
  struct Row {
    std::vector<std::string> cells;
    std::string source;  ///< The line that the row is about.
  };

  std::string title;
  std::vector<Row> rows;
  std::vector<std::string> remarks;
};

/// Sentences on what the search has covered.
std::vector<std::string> remarksOn(const TestResult& test);
/// Where an unfinished search branches and what would help it, and advice on memory orders.
std::vector<Table> tablesOn(const TestResult& test);

}  // namespace heddle
