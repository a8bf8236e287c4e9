cordon_test(ctest_end_to_end_test SOURCES meson_test.cpp)
