# Writes a snapshot of each GPU node to its pod's log every ten minutes. survey.sh reads them.
#
# Not tested on a cluster: docs/clusters.md says what was tested.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: whycuda
  labels:
    app.kubernetes.io/name: whycuda
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: whycuda
  template:
    metadata:
      labels:
        app.kubernetes.io/name: whycuda
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      # The pod sees the GPUs as a workload does, without reserving one.
      runtimeClassName: nvidia
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: snapshot
          # Replace this by your workload's image, with whycuda added to it.
          image: registry.example/workload-with-whycuda:1
          command:
            - sh
            - -c
            - while whycuda snapshot --no-probe --name "$NODE_NAME"; do sleep 600; done; exit 1
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
            - name: NVIDIA_DRIVER_CAPABILITIES
              value: compute,utility
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
