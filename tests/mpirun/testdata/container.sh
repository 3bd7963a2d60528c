#!/bin/sh
# Runs its arguments as a container, in the namespaces that it was started in. The image is this machine's root
# under a private layer, with the SSH settings that mpi-operator asks of every image.
#   $POD        a directory: files/ has the pod's volumes, where its first container mounts them
#   $HOSTS      the file that stands in for the cluster's DNS
#   $SWITCH     the process whose network has the bridge
#   $NAME $ADDRESS
set -eu

nsenter --target "$SWITCH" --net ip link add "pod${ADDRESS##*.}" master switch up type veth peer name eth0 netns $$
ip address add "$ADDRESS/24" dev eth0
ip link set eth0 up
ip link set lo up
hostname "$NAME"

mkdir "$POD/layer"
mount -t tmpfs layer "$POD/layer"
cd "$POD/layer"
mkdir changes work root
mount -t overlay image -o lowerdir=/,upperdir=changes,workdir=work root
for private in root run tmp; do mount -t tmpfs -o mode=755 empty "root/$private"; done
mount -t proc proc root/proc
mount --rbind /dev root/dev
mount --rbind /sys root/sys
mount -t tmpfs empty root/dev/shm
mkdir root/run/sshd
: >root/etc/resolv.conf
mount --bind "$HOSTS" root/etc/hosts
printf 'StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n' >root/etc/ssh/ssh_config
ssh-keygen -q -t ed25519 -N '' -f root/run/host_key
printf 'HostKey /run/host_key\nStrictModes no\nPasswordAuthentication no\n' >root/etc/ssh/sshd_config
cp -R --preserve=mode "$POD/files/." root/

exec chroot root env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@"
