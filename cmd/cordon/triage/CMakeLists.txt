cordon_library(cordon_buckets triage diagnosis.cpp frames.cpp signature.cpp)
target_link_libraries(cordon_buckets PUBLIC cordon_results PRIVATE Boost::headers PkgConfig::re2)

cordon_library(cordon_bisect triage bisect.cpp)
