# shellcheck shell=bash
# Fresh Debian systems in build/roots/. Both functions need root.

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")

# make_root FOLDER SUITE PACKAGE,...: keeps one that is already there.
make_root() {
  [[ ! -f $1.made ]] || return 0
  rm -rf "$1"
  mkdir -p "$1"
  debootstrap --variant=minbase --include="$3" "$2" "$1" >"$1.log"
  touch "$1.made"
}

# in_root FOLDER COMMAND...: the kernel gives no user namespace to a process in a chroot, so this uses pivot_root.
in_root() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$0" "$0" && cd "$0"
    mount -t proc proc proc && mount --rbind /dev dev && mount --rbind /sys sys
    pivot_root . mnt && umount --lazy /mnt
    env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@"
    exit' "$@"
}
