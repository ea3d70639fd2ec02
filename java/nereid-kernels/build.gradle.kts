plugins {
    `java-library`
    `maven-publish`
}

description = "Ready-made Nereid kernels: products, attention, norms, sampling, gradients and AdamW"

apply(from = "$rootDir/gradle/library-conventions.gradle.kts")

dependencies { api(project(":nereid")) }

publishing.publications.named<MavenPublication>("library") { from(components["java"]) }
