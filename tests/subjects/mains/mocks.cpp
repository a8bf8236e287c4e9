// Brings GoogleMock into a program whose cases are another framework's.
#include <gmock/gmock.h>

struct Bell {
  MOCK_METHOD(void, ring, ());
};

void ring_a_mock() {
  Bell bell;
  EXPECT_CALL(bell, ring());
  bell.ring();
}
