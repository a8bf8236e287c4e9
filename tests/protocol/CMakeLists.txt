cordon_test(protocol_tests SOURCES codec_test.cpp LIBRARIES cordon_protocol Boost::headers)
