package boot

import (
	"crypto/rand"
	"errors"
	"os"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/front"
)

// writeCredentials makes the API server's keys, and a kubeconfig for an administrator.
func writeCredentials(dir sandbox.Dir, serverURL string, names []string) error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, append(names, "localhost"))
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	return errors.Join(
		os.WriteFile(dir.Path(servingFile), slices.Concat(servingCert, servingKey), 0o600),
		os.WriteFile(dir.Path(signingKeyFile), signingKey, 0o600),
		os.WriteFile(dir.Path(tokensFile), []byte(token+",admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(front.Kubeconfig(api.Cluster{Server: serverURL, CertificateAuthorityData: servingCert}, token), dir.Path(kubeconfigFile)),
	)
}
