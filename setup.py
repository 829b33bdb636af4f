from setuptools import find_packages, setup

setup(
    packages=find_packages(include=["q2_micronet*"]),
    package_data={
        "q2_micronet": ["citations.bib", "py.typed"],
        "q2_micronet.report": ["templates/*", "assets/*"],
    },
    include_package_data=False,
    # QIIME 2 and q2-types come from the user's distribution. The bounds here are low enough
    # that pip never moves that distribution's numpy, pandas or numba.
    install_requires=[
        "biom-format>=2.1.15",
        "igraph>=0.11",
        "jinja2>=3",
        "matplotlib>=3.6",
        "networkx>=3",
        "numba>=0.59",
        "numpy>=1.26",
        "pandas>=2",
        "plotly>=5.18",
        "psutil>=5",
        "scipy>=1.11",
        "threadpoolctl>=3.1",
        "tqdm>=4.60",
    ],
    entry_points={"qiime2.plugins": ["q2-micronet=q2_micronet.plugin_setup:plugin"]},
)
