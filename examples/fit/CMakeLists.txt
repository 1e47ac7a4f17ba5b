cmake_minimum_required(VERSION 3.20)
project(fit LANGUAGES CXX)

find_package(plait 0.1 REQUIRED)

add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE plait::plait)
