-- CSI from a POD over reports and a FAR over objects: 1 / (1 / POD + 1 / (1 − FAR) − 1).
-- 0 if either has no hit, and NULL if either is undefined.
CREATE MACRO _point_csi(pod, far) AS
    if(pod * (1 - far) = 0, 0, pod * (1 - far) / (1 - far * (1 - pod)));
