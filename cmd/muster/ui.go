package main

import (
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/internal/ui"
)

func uiCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "ui", Short: "Serve a read-only page of gangs, queues and nodes, now and in the past", Args: cobra.NoArgs,
		Long: "Serve a read-only page of gangs, queues and nodes, now and in the past.\n\n" +
			"The page asks for no password: whoever reaches its address sees every namespace's jobs.",
		Example: "  muster ui\n  muster ui --log report.jsonl.gz --listen 127.0.0.1:0",
	}
	t := newTool(command)
	var hosts ui.Hosts
	address := command.Flags().String("listen", "127.0.0.1:7420", "`address` to serve; port 0 is any free one")
	command.Flags().StringSliceVar(&hosts.Names, "allow-host", nil, "host `names`, besides localhost, under which browsers may ask for the page")
	command.RunE = func(command *cobra.Command, _ []string) error {
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", *address)
		if err != nil {
			return fmt.Errorf("choose another address with --listen: %w", err)
		}
		defer listener.Close()
		return t.read(command, func(log *history.Log) error { return t.servePage(command, log, listener, hosts) })
	}
	return command
}

func (t *tool) servePage(command *cobra.Command, log *history.Log, listener net.Listener, hosts ui.Hosts) error {
	if err := log.Keep(command.Context()); err != nil {
		return err
	}
	server := ui.NewServer()
	group, ctx := errgroup.WithContext(command.Context())
	group.Go(func() error { return server.Follow(ctx, log) })
	select {
	case <-ctx.Done():
	case <-server.Loaded():
		t.progress.Stop()
		address := listener.Addr().(*net.TCPAddr)
		hosts.AnyAddress = !address.IP.IsLoopback()
		fmt.Fprintln(command.OutOrStdout(), "The page is at", pageURL(address))
		group.Go(func() error { return serveHTTP(ctx, listener, server.Handler(hosts)) })
	}
	return group.Wait()
}

func pageURL(address *net.TCPAddr) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
