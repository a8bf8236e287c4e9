cordon_test(protocol_tests SOURCES client_format_test.cpp codec_test.cpp rules_test.cpp LIBRARIES cordon_protocol Boost::headers)
