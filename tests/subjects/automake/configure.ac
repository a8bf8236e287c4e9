AC_INIT([awkward], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies subdir-objects -Wno-portability])
LT_INIT([disable-static])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_CONDITIONAL([NEVER], [false])
AC_CONFIG_FILES([Makefile basic/Makefile drivers/Makefile environment/Makefile late/Makefile library/Makefile
                 serial/Makefile tap/Makefile])
AC_OUTPUT
