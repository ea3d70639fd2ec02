plugins {
    `java-library`
    `maven-publish`
}

description = "Reads and writes safetensors files as Nereid arrays"

apply(from = "$rootDir/gradle/library-conventions.gradle.kts")

dependencies {
    api(project(":nereid"))
    implementation(libs.gson)
}

publishing.publications.named<MavenPublication>("library") { from(components["java"]) }
