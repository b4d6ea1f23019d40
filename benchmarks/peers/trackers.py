"""Parcels 3, Parcels 4 and OpenDrift on one task, each imported in an environment of its own.

Each takes a NetCDF file of currents, a .npy of (lon, lat) seeds, the days to run with RK4 in steps
of an hour, and a folder. With `store`, positions are written every 6 h. The end points are saved as
`ends.npy`. Imports are not timed, and neither is Parcels 3's C compiler, which is another process.
"""

from datetime import timedelta

import numpy as np

from benchmarks.harness import Cost, measure

HOUR = timedelta(hours=1)


def parcels3(path: str, seeds: str, days: int, folder: str, store: bool) -> Cost:
    import parcels

    def prepare():
        axes = {"lon": "longitude", "lat": "latitude", "time": "time"}
        fields = parcels.FieldSet.from_netcdf(
            path, {"U": "ugos", "V": "vgos"}, axes, deferred_load=store
        )
        for field in (fields.U, fields.V):  # Its degree is 1852 × 60 m: move as on our sphere.
            field.set_scaling_factor(1852 * 60 / (6371e3 * np.pi / 180))
        lon, lat = np.load(seeds).T
        return parcels.ParticleSet(
            fields, parcels.JITParticle, lon=lon, lat=lat, lonlatdepth_dtype=np.float64
        )

    def run(particles):
        output = particles.ParticleFile(f"{folder}/out.zarr", outputdt=6 * HOUR) if store else None
        particles.execute(
            parcels.AdvectionRK4,
            runtime=timedelta(days),
            dt=HOUR,
            output_file=output,
            verbose_progress=False,
        )
        # `lon` lags a step behind, until the next one begins.
        held = particles.particledata.data
        np.save(f"{folder}/ends.npy", np.column_stack([held["lon_nextloop"], held["lat_nextloop"]]))

    if store:
        return measure(lambda: run(prepare()))
    particles = prepare()
    return measure(lambda: run(particles))


def parcels4(path: str, seeds: str, days: int, folder: str, store: bool) -> Cost:
    import parcels
    import xarray as xr

    def run():
        data = xr.open_dataset(path).isel(time=slice(days + 1)).load().fillna(0)
        data = data.rename(longitude="lon", latitude="lat")
        data = parcels.convert.copernicusmarine_to_sgrid(fields={"U": data.ugos, "V": data.vgos})
        fields = parcels.FieldSet.from_sgrid_conventions(data, mesh=parcels.SphericalMesh(6371e3))
        lon, lat = np.load(seeds).T
        particles = parcels.ParticleSet(
            fields, x=lon, y=lat, t=np.full(len(lon), data.time.values[0])
        )
        output = parcels.ParticleFile(f"{folder}/out.parquet", outputdt=6 * HOUR) if store else None
        particles.execute(
            parcels.kernels.AdvectionRK4,
            runtime=timedelta(days),
            dt=HOUR,
            output_file=output,
            verbose_progress=False,
        )
        np.save(f"{folder}/ends.npy", np.column_stack([particles.x, particles.y]))

    return measure(run)


def opendrift(path: str, seeds: str, days: int, folder: str, store: bool) -> Cost:
    from opendrift.models.oceandrift import OceanDrift
    from opendrift.readers.reader_netCDF_CF_generic import Reader

    def run():
        model = OceanDrift(loglevel=50)
        names = {"ugos": "x_sea_water_velocity", "vgos": "y_sea_water_velocity"}
        reader = Reader(path, standard_name_mapping=names)
        model.add_reader(reader)
        model.set_config("general:use_auto_landmask", False)
        model.set_config("environment:constant:land_binary_mask", 0)
        model.set_config("general:coastline_action", "none")
        model.set_config("drift:advection_scheme", "runge-kutta4")
        model.set_config("drift:stokes_drift", False)
        lon, lat = np.load(seeds).T
        model.seed_elements(lon=lon, lat=lat, time=reader.start_time)
        model.run(
            duration=timedelta(days),
            time_step=HOUR,
            time_step_output=6 * HOUR,
            outfile=f"{folder}/out.nc" if store else None,
            export_variables=[],
        )
        np.save(f"{folder}/ends.npy", np.column_stack([model.elements.lon, model.elements.lat]))

    return measure(run)
