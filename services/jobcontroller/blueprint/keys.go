package blueprint

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"

	"golang.org/x/crypto/ssh"
)

const rsaBits = 2048

// keyPair is the contents of id_rsa and id_rsa.pub, whatever the algorithm.
type keyPair struct{ private, public []byte }

func newRSAKeys() (keyPair, error) {
	key, err := rsa.GenerateKey(rand.Reader, rsaBits)
	if err != nil {
		return keyPair{}, err
	}
	return encodeKeys(key, &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

func newECDSAKeys() (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return keyPair{}, err
	}
	return encodeKeys(key, &pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

func encodeKeys(key crypto.Signer, private *pem.Block) (keyPair, error) {
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{pem.EncodeToMemory(private), ssh.MarshalAuthorizedKey(public)}, nil
}
