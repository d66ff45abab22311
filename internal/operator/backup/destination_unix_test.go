//go:build unix

package backup

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABackupInAPodMustOutlastIt(t *testing.T) {
	pod := machine{isPod: true, mountInfo: `1 0 0:1 / / ro - overlay overlay ro
2 1 8:1 /var/lib/kubelet/pods/1/volumes/kubernetes.io~empty-dir/tmp /scratch rw - ext4 /dev/sda1 rw
3 1 8:2 / /data rw - ext4 /dev/sdb rw
4 1 0:9 /backups /backups rw - nfs4 nas:/ rw
`}
	in := Installation{Home: "/data", Settings: "/settings"}
	for _, folder := range []string{"/scratch", "/settings"} {
		require.ErrorContains(t, pod.checkDurable(in, folder), "inside the pod, so the backup would be lost with it; write it in /data")
	}
	require.NoError(t, pod.checkDurable(in, "/data"))
	require.NoError(t, pod.checkDurable(in, "/backups"))
}
