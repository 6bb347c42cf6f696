<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.accelerator</groupId>
    <artifactId>accelerator-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>accelerator-hip</artifactId>
  <name>accelerator-hip</name>
  <description>The experimental provider for AMD GPUs, on the HIP runtime.</description>

  <dependencies>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-null</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-jna</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.auto.service</groupId>
      <artifactId>auto-service-annotations</artifactId>
    </dependency>
    <!-- This only makes Maven build the generator first. It is on no class path, here or for users. -->
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>binding-generator</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fixtures</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>fake-gpu</artifactId>
    </dependency>
    <dependency>
      <groupId>io.accelerator</groupId>
      <artifactId>accelerator-tck</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mockito</groupId>
      <artifactId>mockito-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>io.accelerator</groupId>
              <artifactId>binding-generator</artifactId>
              <version>${project.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>@{argLine} --enable-native-access=ALL-UNNAMED</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
