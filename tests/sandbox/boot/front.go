package boot

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// openWay returns how Muster's services reach the API server, and starts the front if there is to be one.
// The front is fast until all is ready, so that no conditions keep a sandbox from starting.
func (p *plan) openWay(ctx context.Context, admin *rest.Config) (way api.Cluster, err error) {
	switch {
	case p.config.ServeAs != "":
		return api.Cluster{Server: "https://" + p.config.ServeAs, CertificateAuthorityData: admin.CAData}, nil
	case p.config.Front == nil:
		return api.Cluster{Server: admin.Host, CertificateAuthorityData: admin.CAData}, nil
	}
	if p.front, err = front.Start(ctx, admin, "127.0.0.1"); err != nil {
		return way, err
	}
	way, err = p.front.Cluster()
	return way, errors.Join(err, p.front.WriteKubeconfig(admin.BearerToken, p.env().FrontKubeconfig))
}

func (p *plan) closeWay() {
	if p.front != nil {
		p.front.Stop()
	}
}
