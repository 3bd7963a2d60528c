package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"

	"github.com/muster-scheduler/muster/shared/credentials"
)

// renewalPeriod is how soon a Secret that was emptied is filled again.
const renewalPeriod = time.Minute

func credentialsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "credentials (--dir DIR | --namespace NAMESPACE)", Short: "Make the certificates of NATS and its users, and keep renewing them", Args: cobra.NoArgs,
	}
	var issuer credentials.Issuer
	flags := command.Flags()
	dir := flags.String("dir", "", "keep them in a subdirectory of this `directory` for each holder")
	namespace := flags.String("namespace", "", "keep them in the chart's Secrets in this namespace")
	flags.StringSliceVar(&issuer.Hosts, "hosts", nil, "the DNS `names` of NATS, besides localhost")
	flags.DurationVar(&issuer.Lifetime, "lifetime", 30*24*time.Hour, "a certificate's; it is replaced when half is left")
	command.MarkFlagsOneRequired("dir", "namespace")
	command.MarkFlagsMutuallyExclusive("dir", "namespace")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if issuer.Lifetime < time.Hour {
			return errors.New("--lifetime must be at least 1h, since a new certificate takes minutes to reach a pod")
		}
		issuer.Store = credentials.Dir(*dir)
		if *dir == "" {
			config, err := loadKubeconfig()
			if err != nil {
				return err
			}
			config.QPS, config.Timeout = -1, renewalPeriod
			client, err := kubernetes.NewForConfig(config)
			if err != nil {
				return err
			}
			issuer.Store = credentials.Secrets{Client: client.CoreV1().Secrets(*namespace)}
		}
		for ctx := command.Context(); ; {
			if err := issuer.Renew(ctx, time.Now()); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(renewalPeriod):
			}
		}
	}
	return command
}
