cordon_test(protocol_tests SOURCES codec_test.cpp rules_test.cpp LIBRARIES cordon_protocol Boost::headers)
