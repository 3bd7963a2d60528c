// Package upstream runs other projects' servers and controllers, unmodified.
//
// Each function is meant to be a whole process: these programs keep flags, feature gates and metrics
// in globals. The controllers call ready once they have started.
package upstream

import (
	"context"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
)

// RunEtcd serves a one-member etcd that never calls fsync.
func RunEtcd(ctx context.Context, address, dataDir string) error {
	config := embed.NewConfig()
	config.Dir = dataDir
	config.UnsafeNoFsync = true
	config.LogLevel = "warn"
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: address}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	// No peer ever calls, so any free port will do.
	config.ListenPeerUrls = []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config.AdvertisePeerUrls = config.ListenPeerUrls
	config.InitialCluster = config.InitialClusterFromName(config.Name)

	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	defer server.Close()
	select {
	case <-ctx.Done():
		return nil
	case err := <-server.Err():
		return err
	}
}
