# Wend behind a Service, for games in the same cluster. docs/deployment.md says how to build the
# image and make the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wend
spec:
  # The autoscaler below sets the number of replicas.
  selector:
    matchLabels: {app: wend}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: wend}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7800"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # more than --drain-ms and --stop-ms together
      securityContext:
        runAsNonRoot: true
        fsGroup: 7700
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: wend}
      containers:
        - name: wendd
          image: wend:1.0.0
          args:
            - --listen=tcp://0.0.0.0:7700
            - --http=0.0.0.0:7800
            - --secret-key=/etc/wend/keys/service.key
            - --client-keys=/etc/wend/keys/clients.pub
            - --cache=/var/cache/wend
            - --cache-size=2G
            - --workers=2
            - --memory=3G # with the maps, it must fit the memory limit below
            - --drain-ms=10000
            - /var/lib/wend/maps
          ports:
            - {name: wend, containerPort: 7700}
            - {name: http, containerPort: 7800}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          startupProbe: # ten minutes to compile the maps
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            failureThreshold: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/wend/keys, readOnly: true}
            - {name: cache, mountPath: /var/cache/wend}
      volumes:
        - name: keys
          secret: {secretName: wend-keys, defaultMode: 0440}
        - name: cache
          emptyDir: {sizeLimit: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: wend
spec:
  selector: {app: wend}
  ports:
    - {name: wend, port: 7700, targetPort: wend}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wend
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wend}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # A new pod gets only new connections, so it has to come before the others are full.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
  behavior:
    # The games of a pod that goes must restore their worlds elsewhere, so shrink slowly.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: wend
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: wend}
