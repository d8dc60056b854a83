add_executable(corrfilt_fuzz load_fuzzer.cpp mutation.cpp)
corrfilt_configure(corrfilt_fuzz)
target_link_libraries(corrfilt_fuzz PRIVATE corrfilt nlohmann_json::nlohmann_json)
target_link_options(corrfilt_fuzz PRIVATE -fsanitize=fuzzer)

# Most of this build's time would go into reading the standard library again for each file.
target_precompile_headers(corrfilt PRIVATE <algorithm> <cmath> <complex> <filesystem> <functional>
                          <map> <memory> <mutex> <numeric> <random> <sstream> <vector>)
