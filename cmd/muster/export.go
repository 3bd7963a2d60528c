package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/muster-scheduler/muster/shared/eventlog"
	"github.com/muster-scheduler/muster/shared/natsserver"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export", Short: "Write the log to standard output as JSON lines", Args: cobra.NoArgs,
		Long: "Write the log to standard output as JSON lines: subject, sequence, time and payload.\n\n" +
			"The log is the one in --data-dir, or else at " + natsURLVariable + `, or else that of "muster run" for the cluster of KUBECONFIG.`,
	}
	dataDir := command.Flags().String("data-dir", "", "`directory` of the log, whether or not Muster is running on it")
	command.RunE = func(command *cobra.Command, _ []string) error {
		url, done, err := findLog(*dataDir)
		if err != nil {
			return err
		}
		defer done()
		conn, err := eventlog.Connect(url)
		if err != nil {
			return err
		}
		defer conn.Close()
		log, err := eventlog.Open(command.Context(), conn)
		if err != nil {
			return err
		}
		return log.Export(command.Context(), command.OutOrStdout())
	}
	return command
}

// findLog returns the URL of a server that has the log, and starts one on a data directory that is not in use.
func findLog(dataDir string) (url string, done func(), err error) {
	if url = os.Getenv(natsURLVariable); url != "" && dataDir == "" {
		return url, func() {}, nil
	}
	dir, err := dataDirOrDefault(dataDir)
	if err == nil {
		url, err = natsserver.URLIn(dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("found no log; set %s or --data-dir: %w", natsURLVariable, err)
	}
	server, err := startPrivateServer(dir)
	if errors.Is(err, natsserver.ErrInUse) {
		return url, func() {}, nil
	}
	if err != nil {
		return "", nil, err
	}
	return server.URL(), server.Stop, nil
}
