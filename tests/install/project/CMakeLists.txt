cmake_minimum_required(VERSION 3.21)
project(Bank CXX)

if(HEDDLE_URL)
  include(FetchContent)
  FetchContent_Declare(Heddle GIT_REPOSITORY "${HEDDLE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Heddle)
else()
  find_package(Heddle 0.1 REQUIRED)
endif()

add_library(bank src/account.cpp)
target_include_directories(bank PUBLIC src)

enable_testing()
heddle_instrument_library(bank_checked bank)
add_executable(account_test tests/account_test.cpp)
target_link_libraries(account_test PRIVATE bank_checked heddle::heddle)
heddle_discover_tests(account_test)
