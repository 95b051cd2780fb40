#include <fmt/format.h>

#include "explorer/reports/page_data.hpp"
#include "explorer/reports/reports.hpp"
#include "page_assets.hpp"

namespace heddle {
namespace {

constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Heddle report</title>
<style>
{}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="report" type="application/json">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)";

/// Only `<` can end a script element or open a comment in it, and in JSON it occurs only inside strings.
std::string withoutMarkup(std::string_view json) {
  std::string text;
  for (const char& c : json) text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return text;
}

}  // namespace

std::string htmlReport(const Result& result) {
  return fmt::format(kPage, kPageStyles, withoutMarkup(pageData(result)), kPageScripts);
}

}  // namespace heddle
