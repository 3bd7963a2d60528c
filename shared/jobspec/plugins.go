package jobspec

import (
	"flag"
	"fmt"
	"io"
)

var (
	pluginsPath = specPath.Child("plugins")
	pluginNames = []string{"env", "mpi", "pytorch", "ray", "ssh", "svc", "tensorflow"}
)

// Plugins are the settings of a Volcano Job's plugins. One that the job does not use is nil.
type Plugins struct {
	Env        bool
	SVC        *SVCPlugin
	SSH        *SSHPlugin
	MPI        *MPIPlugin
	PyTorch    *PyTorchPlugin
	TensorFlow *TensorFlowPlugin
	Ray        *RayPlugin
}

// SVCPlugin gives the pods host names, and lists of each other.
type SVCPlugin struct{ PublishNotReadyAddresses, DisableNetworkPolicy, InjectHostsEnv bool }

// SSHPlugin lets the pods log in to each other. Without keys, a pair is made.
type SSHPlugin struct {
	KeyFilePath, PrivateKey, PublicKey string
	Port                               int
}

// MPIPlugin tells the master task of its workers.
type MPIPlugin struct {
	Master, Worker string
	Port           int
}

// PyTorchPlugin gives each pod its rank and the master's address.
type PyTorchPlugin struct {
	Master, Worker    string
	Port              int
	WaitMaster        bool
	WaitMasterSeconds int
	WaitMasterImage   string
}

// TensorFlowPlugin names the tasks that make up TF_CONFIG.
type TensorFlowPlugin struct {
	PS, Worker, Chief, Evaluator string
	Port                         int
}

// RayPlugin turns two tasks into a Ray cluster.
type RayPlugin struct {
	Head, Worker, HeadContainer, WorkerContainer string
	Port, DashboardPort, ClientPort              int
}

// ParsePlugins reads spec.plugins. As in Volcano, an argument that a plugin does not understand
// ends its list and is no error: old manifests carry flags that are long gone.
func ParsePlugins(arguments map[string][]string) (plugins Plugins, warnings []string) {
	for _, name := range pluginNames {
		args, used := arguments[name]
		if !used {
			continue
		}
		flags := flag.NewFlagSet(name, flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		plugins.declare(name, flags)
		if err := flags.Parse(args); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %v; that argument and any after it are ignored", pluginsPath.Key(name), err))
		} else if flags.NArg() > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: argument %d is no flag; it and any after it are ignored", pluginsPath.Key(name), len(args)-flags.NArg()+1))
		}
	}
	return plugins, warnings
}

func (p *Plugins) declare(name string, flags *flag.FlagSet) {
	// These flags default to their own names.
	names := func(targets map[string]*string) {
		for name, target := range targets {
			flags.StringVar(target, name, name, "")
		}
	}
	switch name {
	case "env":
		p.Env = true
	case "svc":
		p.SVC = &SVCPlugin{}
		flags.BoolVar(&p.SVC.PublishNotReadyAddresses, "publish-not-ready-addresses", false, "")
		flags.BoolVar(&p.SVC.DisableNetworkPolicy, "disable-network-policy", false, "")
		flags.BoolVar(&p.SVC.InjectHostsEnv, "inject-hosts-env", true, "")
	case "ssh":
		p.SSH = &SSHPlugin{}
		flags.StringVar(&p.SSH.KeyFilePath, "ssh-key-file-path", "/root/.ssh", "")
		flags.StringVar(&p.SSH.PrivateKey, "ssh-private-key", "", "")
		flags.StringVar(&p.SSH.PublicKey, "ssh-public-key", "", "")
		flags.IntVar(&p.SSH.Port, "ssh-port", 22, "")
	case "mpi":
		p.MPI = &MPIPlugin{}
		names(map[string]*string{"master": &p.MPI.Master, "worker": &p.MPI.Worker})
		flags.IntVar(&p.MPI.Port, "port", 22, "")
	case "pytorch":
		p.PyTorch = &PyTorchPlugin{}
		names(map[string]*string{"master": &p.PyTorch.Master, "worker": &p.PyTorch.Worker})
		flags.IntVar(&p.PyTorch.Port, "port", 23456, "")
		flags.BoolVar(&p.PyTorch.WaitMaster, "wait-master-enabled", false, "")
		flags.IntVar(&p.PyTorch.WaitMasterSeconds, "wait-master-timeout", 300, "")
		flags.StringVar(&p.PyTorch.WaitMasterImage, "wait-master-image", "busybox:1.36.1", "")
	case "tensorflow":
		tf := &TensorFlowPlugin{}
		p.TensorFlow = tf
		names(map[string]*string{"ps": &tf.PS, "worker": &tf.Worker, "chief": &tf.Chief, "evaluator": &tf.Evaluator})
		flags.IntVar(&tf.Port, "port", 2222, "")
	case "ray":
		p.Ray = &RayPlugin{}
		names(map[string]*string{"head": &p.Ray.Head, "worker": &p.Ray.Worker})
		flags.StringVar(&p.Ray.HeadContainer, "headContainer", "head", "")
		flags.StringVar(&p.Ray.WorkerContainer, "workerContainer", "worker", "")
		flags.IntVar(&p.Ray.Port, "port", 6379, "")
		flags.IntVar(&p.Ray.DashboardPort, "dashboardPort", 8265, "")
		flags.IntVar(&p.Ray.ClientPort, "clientPort", 10001, "")
	}
}
